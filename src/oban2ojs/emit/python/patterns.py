"""A clause's head as a `case` line. What Python's patterns cannot say goes into its guard."""

from collections.abc import Sequence

from oban2ojs import ir
from oban2ojs.emit.python import data, literals
from oban2ojs.emit.python import syntax as py
from oban2ojs.emit.python.conditions import Conditions
from oban2ojs.emit.python.scope import Place, Scope
from oban2ojs.emit.python.syntax import Expr, call
from oban2ojs.ir.facts import kind_of, walk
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


def case(
    scope: Scope, patterns: Sequence[ir.Pattern], guard: ir.Expr | None, subjects: Sequence[Place]
) -> py.Case:
    """Its body so far is the assignments that the pattern does not make itself."""
    head = _Head(scope, Conditions(scope, tuple(patterns), guard))
    if _overwrites(scope, patterns, subjects):
        columns: list[Expr] = [py.ANYTHING] * len(patterns)
        for pattern, subject in zip(patterns, subjects, strict=True):
            head.conditions.require(pattern, subject)
    else:
        columns = [head.top(*pair) for pair in zip(patterns, subjects, strict=True)]
    opening = head.conditions.finish()
    tests = head.conditions.tests
    return py.Case([py.together(columns)], py.all_of(tests) if tests else None, opening)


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

    def top(self, pattern: ir.Pattern, subject: Place) -> Expr:
        if not is_native(pattern):
            self.conditions.require(pattern, subject)
            return py.ANYTHING
        return self._native(pattern, "value", kind_of(subject.value or ir.Literal(None)))

    def _inner(self, pattern: ir.Pattern, hint: str) -> Expr:
        if is_native(pattern):
            return self._native(pattern, hint, ir.Kind.ANY)
        if isinstance(pattern, ir.Capture) and pattern.pattern:
            name, pattern = self.scope.declare(pattern.var), pattern.pattern
        else:
            name = py.Name(self.scope.fresh(hint, f"given_{hint}"))
        self.conditions.require(pattern, Place(name, name.text))
        return name

    def _native(self, pattern: ir.Pattern, hint: str, kind: ir.Kind) -> Expr:
        ex = self.scope.file.ex
        match pattern:
            case ir.Capture(var, None | ir.Wildcard()):
                return self.scope.declare(var)
            case ir.Capture(var, inner) if inner:
                shape = self._native(inner, hint, kind)
                if isinstance(shape, py.Name) and isinstance(inner, ir.Capture):
                    shape = py.As(py.ANYTHING, shape)
                return py.As(shape, self.scope.declare(var))
            case ir.Equals(ir.Atom(name)):
                if data.is_word(name):
                    return py.Attribute(ex("Atom"), name)
                return call(ex("Atom"), py.string(name))
            case ir.Equals(ir.Literal(value)):
                if type(value) is int and kind is not ir.Kind.INTEGER:
                    return call(ex("Integer"), data.literal(value))
                written = data.literal(value)
                return call("float", written) if type(value) is float else written
            case ir.TuplePattern((ir.Equals(first), second)) if tag := data.tagged(first):
                payload = [] if isinstance(second, ir.Wildcard) else [self._inner(second, tag[1])]
                return call(ex(tag[0]), *payload)
            case ir.TuplePattern(items):
                shape = py.Tuple([self._inner(item, "element") for item in items])
                return shape if kind is ir.Kind.TUPLE else call("tuple", shape)
            case ir.ListPattern(items, tail):
                shape = py.List([self._inner(item, "item") for item in items])
                if tail:
                    shape.items.append(py.Unpacked(self._inner(tail, "rest")))
                return shape if kind is ir.Kind.LIST else call("list", shape)
            case ir.MapPattern():
                return self._map(pattern)
        return py.ANYTHING

    def _map(self, pattern: ir.MapPattern) -> Expr:
        fields = py.Dict([])
        for key, inner in pattern.entries:
            written = _key(key) or ""
            hint = snake(written) if snake(written)[:1].isalpha() else "value"
            is_atom = isinstance(key, ir.Atom)
            code = data.atom(self.scope, written[1:]) if is_atom else py.Literal(written)
            fields.entries.append((code, self._inner(inner, hint)))
        if pattern.struct is None:
            return fields
        arguments = [fields] if fields.entries else []
        return call(self.scope.file.ex("Struct"), py.string(pattern.struct), *arguments)
