"""A clause's head as a `case` line. What Python's patterns cannot say goes into its guard."""

from collections.abc import Sequence

from oban2ojs import ir
from oban2ojs.emit.python import data, literals
from oban2ojs.emit.python.conditions import Conditions, built_tail
from oban2ojs.emit.python.scope import Place, Scope
from oban2ojs.emit.python.syntax import Code, Suite, all_of, tuple_display
from oban2ojs.ir.facts import type_of, walk
from oban2ojs.model.naming import snake


def is_native(pattern: ir.Pattern) -> bool:
    """Whether Python has a pattern for its outermost layer."""
    match pattern:
        case ir.Capture(_, inner):
            return inner is None or is_native(inner)
        case ir.Equals(value):
            return isinstance(value, ir.Literal | ir.Atom)
        case ir.MapPattern(entries):
            keys = [_key(key) for key, _ in entries]
            return None not in keys and len(set(keys)) == len(keys)
    return isinstance(pattern, ir.Wildcard | ir.TuplePattern | ir.ListPattern)


def _key(key: ir.Expr) -> str | None:
    """A mapping pattern takes literals and dotted names."""
    match key:
        case ir.Atom(name) if data.is_word(name):
            return f".{name}"
        case ir.Literal(value) if not isinstance(value, bool | float):
            return literals.constant(value)
    return None


def case_line(
    scope: Scope, patterns: Sequence[ir.Pattern], guard: ir.Expr | None, subjects: Sequence[Place]
) -> tuple[str, Suite]:
    """The header, and the assignments that open the body."""
    head = _Head(scope, Conditions(scope, tuple(patterns), guard))
    if _overwrites(scope, patterns, subjects):
        texts = ["_"] * len(patterns)
        for pattern, subject in zip(patterns, subjects, strict=True):
            head.conditions.require(pattern, subject)
    else:
        texts = [head.top(*pair) for pair in zip(patterns, subjects, strict=True)]
    opening = head.conditions.finish()
    tests = head.conditions.tests
    return f"case {', '.join(texts)}" + (f" if {all_of(tests).text}" if tests else ""), opening


def _overwrites(scope: Scope, patterns: Sequence[ir.Pattern], subjects: Sequence[Place]) -> bool:
    """Whether the pattern would assign a variable whose old value the guard has to read."""
    nodes = list(walk(patterns))
    bound = {node.var for node in nodes if isinstance(node, ir.Capture)}
    read = {scope.name(node) for node in nodes if isinstance(node, ir.Var) and node not in bound}
    read |= {
        subject.root
        for pattern, subject in zip(patterns, subjects, strict=True)
        if not is_native(pattern)
    }
    return not read.isdisjoint(map(scope.name, bound))


class _Head:
    def __init__(self, scope: Scope, conditions: Conditions) -> None:
        self.scope = scope
        self.conditions = conditions

    def top(self, pattern: ir.Pattern, subject: Place) -> str:
        if not is_native(pattern):
            self.conditions.require(pattern, subject)
            return "_"
        return self._native(pattern, "value", type_of(subject.value or ir.Literal(None)))

    def _inner(self, pattern: ir.Pattern, hint: str) -> str:
        if is_native(pattern):
            return self._native(pattern, hint, ir.Type.ANY)
        if isinstance(pattern, ir.Capture) and pattern.pattern:
            name, pattern = self._capture(pattern.var), pattern.pattern
        else:
            name = self.scope.fresh(hint, f"given_{hint}")
        self.conditions.require(pattern, Place(Code(name), name))
        return name

    def _capture(self, var: ir.Var) -> str:
        return self.scope.declare(self.scope.name(var))

    def _native(self, pattern: ir.Pattern, hint: str, kind: ir.Type) -> str:
        file = self.scope.file
        match pattern:
            case ir.Capture(var, None | ir.Wildcard()):
                return self._capture(var)
            case ir.Capture(var, inner) if inner:
                text = self._native(inner, hint, kind)
                text = f"({text})" if isinstance(inner, ir.Capture) and inner.pattern else text
                if isinstance(inner, ir.Capture) and not inner.pattern:
                    text = f"(_ as {text})"
                return f"{text} as {self._capture(var)}"
            case ir.Equals(ir.Atom(name)):
                if data.is_word(name):
                    return f"{file.ex('Atom')}.{name}"
                return f"{file.ex('Atom')}({literals.string(name)})"
            case ir.Equals(ir.Literal(value)):
                return self._literal(value, kind)
            case ir.TuplePattern((ir.Equals(first), second)) if tag := data.tagged(first):
                inner_text = "" if isinstance(second, ir.Wildcard) else self._inner(second, tag[1])
                return f"{file.ex(tag[0])}({inner_text})"
            case ir.TuplePattern(items):
                text = tuple_display([self._inner(item, "element") for item in items])
                return text if kind is ir.Type.TUPLE else f"tuple({text})"
            case ir.ListPattern(items, tail):
                texts = [self._inner(item, "item") for item in items]
                if tail:
                    texts.append(f"*{self._inner(built_tail(self.scope, tail), 'rest')}")
                text = f"[{', '.join(texts)}]"
                return text if kind is ir.Type.LIST else f"list({text})"
            case ir.MapPattern():
                return self._map(pattern)
        return "_"

    def _literal(self, value: object, kind: ir.Type) -> str:
        text = data.literal(value).text
        if type(value) is int and kind is not ir.Type.INTEGER:
            return f"{self.scope.file.ex('Integer')}({text})"
        return f"float({text})" if type(value) is float else text

    def _map(self, pattern: ir.MapPattern) -> str:
        texts = []
        for key, inner in pattern.entries:
            written = _key(key) or ""
            hint = snake(written) if snake(written)[:1].isalpha() else "value"
            owner = self.scope.file.ex("Atom") if isinstance(key, ir.Atom) else ""
            texts.append(f"{owner}{written}: {self._inner(inner, hint)}")
        fields = f"{{{', '.join(texts)}}}"
        if pattern.struct is None:
            return fields
        arguments = literals.string(pattern.struct) + (f", {fields}" if texts else "")
        return f"{self.scope.file.ex('Struct')}({arguments})"
