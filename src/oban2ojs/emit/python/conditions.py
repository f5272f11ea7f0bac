"""A pattern as plain tests and assignments, for an `if` or for the guard of a `case`."""

from typing import TypeGuard

from oban2ojs import ir
from oban2ojs.emit.python import data, literals
from oban2ojs.emit.python.expressions import expression, expressions, operand
from oban2ojs.emit.python.operators import Operand, operation
from oban2ojs.emit.python.scope import Place, Scope, is_plain_key
from oban2ojs.emit.python.syntax import PRIMARY, Assignment, Code, Suite, call, comparison
from oban2ojs.ir.facts import type_of, walk


class Conditions:
    """Collects the tests of one clause. Until `finish`, its variables read as parts of the subject.

    With `any_error`, a missing key may raise instead of failing a test.
    """

    def __init__(
        self,
        scope: Scope,
        patterns: tuple[ir.Pattern, ...],
        guard: ir.Expr | None,
        any_error: bool = False,
    ) -> None:
        self.scope = scope
        self.tests: list[Code] = []
        self._guard = guard
        self._any_error = any_error
        self._head = [*patterns, guard] if guard else patterns
        self._bound: list[ir.Var] = []

    def require(self, pattern: ir.Pattern, place: Place) -> None:
        file, subject = self.scope.file, place.code
        match pattern:
            case ir.Capture(var, inner):
                self.scope.places[var] = place
                self._bound.append(var)
                if inner:
                    self.require(inner, place)
            case ir.Equals(value):
                wanted = operand(self.scope, value)
                self.tests.append(
                    operation(self.scope, "===", Operand(subject, place.value), wanted)
                )
            case ir.TuplePattern((ir.Equals(first), second)) if tag := data.tagged(first):
                self.tests.append(call("isinstance", subject, file.ex(tag[0])))
                self.require(second, _part(place, f".{tag[1]}"))
            case ir.TuplePattern(items):
                test = file.ex("is_tuple_of")
                self.tests.append(call(test, subject, str(len(items))))
                self._elements(items, place)
            case ir.ListPattern():
                self._list(pattern, place)
            case ir.MapPattern():
                self._map(pattern, place)
            case ir.PrefixPattern(prefix, rest):
                arguments = subject, literals.string(prefix)
                self.tests.append(call(file.ex("has_prefix"), *arguments))
                if isinstance(rest, ir.Capture):
                    after = call(file.ex("after_prefix"), *arguments)
                    self.require(rest, Place(after, place.root))
            case ir.BinaryPattern():
                self._binary(pattern, place)
            case ir.Both(left, right):
                self.require(left, place)
                self.require(right, place)

    def _elements(self, items: tuple[ir.Pattern, ...], place: Place) -> None:
        for index, item in enumerate(items):
            self.require(item, _part(place, f"[{index}]"))

    def _list(self, pattern: ir.ListPattern, place: Place) -> None:
        size = len(pattern.items)
        texts = tuple(item.value for item in pattern.items if _is_text(item))
        if len(texts) == size and not pattern.tail:
            wanted = expression(self.scope, ir.ListOf(texts))
            self.tests.append(comparison(place.code, "==", wanted))
            return
        if not place.value or type_of(place.value) is not ir.Type.LIST:
            self.tests.append(call(self.scope.file.ex("is_list"), place.code))
        operator = ">=" if pattern.tail else "=="
        self.tests.append(comparison(call("len", place.code), operator, Code(str(size))))
        self._elements(pattern.items, place)
        if pattern.tail:
            self.require(built_tail(self.scope, pattern.tail), _part(place, f"[{size}:]"))

    def _map(self, pattern: ir.MapPattern, place: Place) -> None:
        scope, file = self.scope, self.scope.file
        # A key that is compared with a constant is tested by that comparison.
        needed = [
            key
            for key, inner in pattern.entries
            if not isinstance(inner, ir.Equals)
            and not (self._any_error and self._reads(key, inner))
        ]
        keys = expressions(scope, needed)
        if pattern.struct:
            name = literals.string(pattern.struct)
            self.tests.append(call(file.ex("is_struct_of"), place.code, name, *keys))
        elif not pattern.entries and not scope.is_dict(place.value):
            self.tests.append(call(file.ex("is_map"), place.code))
        elif len(keys) > 1:
            self.tests.append(call(file.ex("has_keys"), place.code, *keys))
        elif keys and scope.is_dict(place.value) and is_plain_key(needed[0]):
            self.tests.append(comparison(keys[0], "in", place.code))
        elif keys:
            self.tests.append(call(file.ex("has_key"), place.code, *keys))
        for key, inner in pattern.entries:
            code = expression(scope, key)
            if isinstance(inner, ir.Equals):
                self.require(inner, Place(self._lookup(place, key, code, inner), place.root))
            elif not isinstance(inner, ir.Wildcard):
                self.require(inner, _part(place, f"[{data.stored_key(scope, key, code).text}]"))

    def _lookup(self, place: Place, key: ir.Expr, code: Code, wanted: ir.Equals) -> Code:
        """The value under a key, or something that is not `wanted` if there is none."""
        never_nil = type_of(wanted.value) is not ir.Type.ANY
        if never_nil and is_plain_key(key) and self.scope.is_dict(place.value):
            return call(f"{place.code.at(PRIMARY)}.get", code)
        return call(self.scope.file.ex("lookup"), place.code, code)

    def _reads(self, key: ir.Expr, pattern: ir.Pattern) -> bool:
        """Whether matching is sure to subscript with the key, and so to raise without it."""
        if type_of(key) not in (ir.Type.STRING, ir.Type.ATOM):
            return False
        if isinstance(pattern, ir.Capture) and not pattern.pattern:
            return self._outlives_head(pattern.var)
        return isinstance(pattern, ir.MapPattern | ir.TuplePattern | ir.ListPattern)

    def _binary(self, pattern: ir.BinaryPattern, place: Place) -> None:
        layout = [data.segment(self.scope, segment) for _, segment in pattern.parts]
        split = call(self.scope.file.ex("split_binary", "bits"), place.code, *layout)
        parts = tuple(part for part, _ in pattern.parts)
        name = self.scope.fresh("segments")
        if not all(isinstance(part, ir.Wildcard) for part in parts):
            split = Code(f"({name} := {split.text})")
        self.tests.append(comparison(split, "is not", Code("None")))
        self._elements(parts, Place(Code(name), name))

    def _outlives_head(self, var: ir.Var) -> bool:
        # The head holds the variable once more than it reads it, where it binds it.
        in_head = sum(node is var for node in walk(self._head)) - 1
        return self.scope.is_needed(var, besides=in_head)

    def finish(self) -> Suite:
        """Adds the guard to the tests, and gives the assignments to make once they have passed."""
        if self._guard:
            self.tests.append(expression(self.scope, self._guard))
        places = {var: self.scope.places.pop(var) for var in self._bound}
        wanted = [
            (self.scope.name(var), place)
            for var, place in places.items()
            if self._outlives_head(var) and self.scope.name(var) != place.code.text
        ]
        # A variable may take over the name of the subject that the others are read from.
        roots = {place.root for _, place in wanted}
        if sum(name in roots for name, _ in wanted) > 1:
            targets = ", ".join(name for name, _ in wanted)
            return [Assignment(targets, Code(", ".join(place.code.text for _, place in wanted)))]
        wanted.sort(key=lambda binding: binding[0] in roots)
        return [Assignment(name, place.code, self.scope.annotation(name)) for name, place in wanted]


def built_tail(scope: Scope, tail: ir.Capture | ir.Wildcard) -> ir.Pattern:
    return ir.Wildcard() if isinstance(tail, ir.Capture) and tail.var in scope.tails else tail


def _is_text(pattern: ir.Pattern) -> TypeGuard[ir.Equals]:
    return isinstance(pattern, ir.Equals) and type_of(pattern.value) is ir.Type.STRING


def _part(place: Place, selector: str) -> Place:
    return Place(Code(place.code.at(PRIMARY) + selector), place.root)
