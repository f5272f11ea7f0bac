"""A pattern's steps as plain tests and assignments, for an `if` or for the guard of a `case`."""

from collections.abc import Callable

from oban2ojs import ir
from oban2ojs.emit.python import data, hints, shapes
from oban2ojs.emit.python import syntax as py
from oban2ojs.emit.python.annotations import annotation, cast
from oban2ojs.emit.python.expressions import expression, expressions, operand, read_field
from oban2ojs.emit.python.operators import Operand, instance_test, operation, type_test
from oban2ojs.emit.python.scope import Place, Scope
from oban2ojs.emit.python.shapes import TAGGED
from oban2ojs.emit.python.syntax import Expr, Suite, call
from oban2ojs.ir import steps as s
from oban2ojs.ir import types as ty
from oban2ojs.ir.facts import kind_of, walk
from oban2ojs.passes.inference import lattice
from oban2ojs.passes.known import is_plain_key
from oban2ojs.passes.patterns import Reading, steps

# With more keys than this, one call reads better than a test for each.
_MOST_KEYS = 3


class Conditions:
    """Collects the tests of one clause. Until `finish`, its variables read as parts of the subject.

    With `any_error`, a missing key may raise instead of failing a test. A test that the types
    make needless is left out, unless `must_test` is set and none would be left.
    """

    def __init__(
        self,
        scope: Scope,
        patterns: tuple[ir.Pattern, ...],
        guard: ir.Expr | None,
        any_error: bool = False,
        must_test: bool = False,
    ) -> None:
        self.scope = scope
        self.tests: list[Expr] = []
        self._guard, self._must_test = guard, must_test and not guard
        self._head = list(walk([*patterns, guard] if guard else patterns))
        self._reading = Reading(
            is_safe=False,
            tags=TAGGED,
            compares_lists=True,
            raises_for=self._outlives_head if any_error else None,
        )
        self._required: list[tuple[ir.Pattern, Place]] = []
        self._is_forced = False
        self._places: dict[s.Part, Place] = {}
        self._bound: dict[ir.Var, s.Part] = {}

    def require(self, pattern: ir.Pattern, place: Place) -> None:
        self._required.append((pattern, place))
        subject, needed = steps(pattern, self._reading)
        self._places[subject] = place
        for step in needed:
            if isinstance(step, s.Bind):
                self.scope.places[step.var] = self._place(step.part)
                self._bound[step.var] = step.part
            elif isinstance(step, s.IsSame):
                self.tests += self._is_same(step)
            else:
                self.tests += self._tests(step, self._place(step.part))
        for var, part in self._bound.items():
            self.scope.places[var] = self._place(part)

    def _is_proved(self, is_certain: bool) -> bool:
        return is_certain and (bool(self.tests) or not self._is_forced)

    def _narrow(self, part: s.Part, wanted: Callable[[ty.Type], bool], whole: ty.Type) -> bool:
        """Keeps the alternatives that pass a test, or `whole` of an unknown. True if all do."""
        place = self._place(part)
        kept = whole if place.type is ty.ANY else lattice.keep(place.type, wanted)
        kept, code = whole if kept == ty.NEVER else kept, place.code
        is_entry = isinstance(code, py.Index) and isinstance(code.key, py.Attribute)
        if is_entry and kept != place.type and not hints.is_open(self.scope.hint(place.type)):
            # A type checker follows the tests of an entry only if its key is a literal.
            code = cast(self.scope.file, self.scope.hint(kept), code)
        self._places[part] = place._replace(code=code, type=kept)
        return self._is_proved(shapes.each(place.type, wanted))

    def _tests(self, step: s.Step, place: Place) -> list[Expr]:
        scope, ex, subject = self.scope, self.scope.file.ex, place.code
        given = Operand(subject, place.value, place.type)
        match step:
            case s.IsTagged(part, tag):
                pair = ty.tagged(tag, ty.ANY)
                is_certain = shapes.each(place.type, lambda case: shapes.tag_of(case) == tag)
                if self._narrow(part, lambda case: shapes.may_be(case, pair), pair) and is_certain:
                    return []
                scope.sight.test(place.value, pair)
                return [call("isinstance", subject, ex(TAGGED[tag][0]))]
            case s.IsTuple(part, elements):
                shape = ty.Tuple((ty.ANY,) * len(elements))
                if self._narrow(part, lambda case: lattice.fits(case, shape), shape):
                    return []
                scope.sight.test(place.value, shape)
                size = py.Comparison(call("len", subject), "==", py.number(len(elements)))
                are_tuples = shapes.each(place.type, lambda case: isinstance(case, ty.Tuple))
                return (
                    [size] if are_tuples else [call("isinstance", subject, py.Name("tuple")), size]
                )
            case s.IsList(part, length, is_exact):
                size = py.Comparison(
                    call("len", subject), "==" if is_exact else ">=", py.number(length)
                )
                self._narrow(part, lambda case: isinstance(case, ty.List), shapes.ANY_LIST)
                is_list = shapes.is_a(place.type, shapes.ANY_LIST)
                return [size] if is_list else [type_test(scope, "is_list", given), size]
            case s.IsStruct():
                return self._is_struct(step, given)
            case s.IsMap() if not self._is_proved(shapes.is_map(place.type)):
                return [type_test(scope, "is_map", given)]
            case s.HasKeys():
                return self._has_keys(step, given)
            case s.HasPrefix(_, prefix) if shapes.is_a(place.type, ty.TEXT):
                return [py.method(subject, "startswith", py.string(prefix))]
            case s.HasPrefix(_, prefix):
                return [call(ex("has_prefix"), subject, py.string(prefix))]
            case s.Splits():
                return [self._splits(step, subject)]
        return []

    def _is_struct(self, step: s.IsStruct, given: Operand) -> list[Expr]:
        scope, struct = self.scope, shapes.of_struct(step.module)
        has_keys = self._has_attributes(struct, step.keys)
        if self._narrow(step.part, lambda case: case == struct, ty.Struct(step.module)) and (
            has_keys or not step.keys
        ):
            return []
        if (has_keys or not step.keys) and (test := instance_test(scope, step.module, given)):
            return [test]
        wanted = expressions(scope, step.keys)
        return [call(scope.file.ex("is_struct_of"), given.code, py.string(step.module), *wanted)]

    def _has_attributes(self, type: ty.Type, keys: tuple[ir.Expr, ...]) -> bool:
        return ty.NOT_LOADED not in ty.members(type) and all(
            isinstance(key, ir.Atom) and self.scope.sight.attribute_type(type, key.name)
            for key in keys
        )

    def _has_keys(self, step: s.HasKeys, given: Operand) -> list[Expr]:
        scope = self.scope
        keys = [key for key in step.keys if not self._is_proved(self._has_key(given.type, key))]
        if keys and (owners := scope.sight.owners(given.type, step.keys)):
            return self._is_one_of(step.part, owners)
        is_map, wanted = shapes.is_map(given.type), expressions(scope, keys)
        are_strings = all(kind_of(key) is ir.Kind.STRING for key in keys)
        if (
            len(keys) > _MOST_KEYS
            or not all(map(is_plain_key, keys))
            or not (is_map or are_strings)
        ):
            return (
                [call(scope.file.ex("has_keys" if keys[1:] else "has_key"), given.code, *wanted)]
                if keys
                else []
            )
        tests: list[Expr] = [py.Comparison(key, "in", given.code) for key in wanted]
        return tests if is_map or not keys else [type_test(scope, "is_map", given), *tests]

    def _is_one_of(self, part: s.Part, owners: list[ty.Type]) -> list[Expr]:
        """For alternatives that have classes."""
        scope, place, kept = self.scope, self._place(part), lattice.union(owners)
        self._places[part] = place._replace(type=kept)
        if place.type == lattice.optional(kept):
            scope.sight.test(place.value, ty.NIL)
            return [py.Comparison(place.code, "is not", py.NONE)]
        scope.sight.test(place.value, kept)
        return [call("isinstance", place.code, annotation(scope.file, scope.hint(kept)))]

    def _has_key(self, type: ty.Type, key: ir.Expr) -> bool:
        def has(case: ty.Type) -> bool:
            match case, key:
                case ty.Args(_, required), ir.Literal(name):
                    return name in required
                case (ty.Record(fields, True), ir.Literal(name)) | (
                    ty.Record(fields, False),
                    ir.Atom(name),
                ):
                    return name in dict(fields)
            return self._has_attributes(case, (key,))

        return shapes.each(type, has)

    def _place(self, part: s.Part) -> Place:
        if part not in self._places:
            assert part.path is not None
            whole = self._place(part.path.whole)
            code, type = self._read(part.path, whole)
            self._places[part] = Place(code, whole.root, None, type)
        return self._places[part]

    def _read(self, path: s.Path, whole: Place) -> tuple[Expr, ty.Type]:
        scope, code, type = self.scope, whole.code, whole.type
        match path:
            case s.Payload(_, tag):
                return py.Attribute(code, TAGGED[tag][1]), shapes.element_of(type, 2, 1, tag)
            case s.Element(_, index):
                match ty.members(type):
                    case [ty.Tuple(items), *_] if shapes.is_a(
                        type, ty.Tuple((ty.ANY,) * len(items))
                    ):
                        return py.Index(code, py.number(index)), shapes.element_of(
                            type, len(items), index
                        )
                is_list = shapes.is_a(type, shapes.ANY_LIST)
                return py.Index(code, py.number(index)), shapes.item_of(type) if is_list else ty.ANY
            case s.Tail(_, start):
                return py.Index(code, py.Slice(start)), type
            case s.Entry(_, ir.Atom(name)) if (
                found := scope.sight.attribute_type(type, name)
            ) or scope.sight.has_models(type):
                return read_field(scope, code, type, name), found or ty.ANY
            case s.Entry(_, key):
                stored = data.stored_key(scope, key, expression(scope, key))
                return py.Index(code, stored), scope.sight.entry_type(type, key)
            case s.Suffix(_, prefix) if shapes.is_a(type, ty.TEXT):
                return py.method(code, "removeprefix", py.string(prefix)), ty.TEXT
            case s.Suffix(_, prefix):
                return call(scope.file.ex("after_prefix"), code, py.string(prefix)), ty.ANY

    def _is_same(self, step: s.IsSame) -> list[Expr]:
        scope, part = self.scope, step.part
        if isinstance(part.path, s.Entry):
            whole, key = self._place(part.path.whole).type, part.path.key
            if not self._has_key(whole, key) and (owners := scope.sight.owners(whole, [key])):
                self.tests += self._is_one_of(part.path.whole, owners)
        if (
            isinstance(part.path, s.Entry)
            and part.is_compared
            and not self._has_key(self._place(part.path.whole).type, part.path.key)
        ):
            subject = Operand(self._lookup(part.path, step.value))
            wanted = shapes.value_of(self._place(part.path.whole).type, part.path.key)
        else:
            place = self._place(part)
            subject, wanted = Operand(place.code, place.value, place.type), place.type
            is_single = isinstance(place.type, ty.Named) or place.type == ty.NIL
            if self._is_proved(is_single and place.type == shapes.type_of(step.value)):
                return []
        if isinstance(step.value, ir.ListOf) and not part.is_compared:
            return [py.Comparison(subject.code, "==", expression(scope, step.value))]
        is_tag = isinstance(part.path, s.Element) and part.path.index == 0
        scope.wanted[step.value] = (
            scope.file.project.hints.of_tag(wanted) if is_tag else scope.hint(wanted)
        )
        return [operation(scope, "===", subject, operand(scope, step.value))]

    def _lookup(self, entry: s.Entry, wanted: ir.Expr) -> Expr:
        """The value under a key, or something that is not `wanted` if there is none."""
        whole, key = self._place(entry.whole), expression(self.scope, entry.key)
        never_nil = not shapes.may_be(shapes.type_of(wanted), ty.NIL)
        is_object = shapes.is_map(whole.type) and shapes.is_a(whole.type, ty.Dict(ty.TEXT, ty.ANY))
        if never_nil and is_object and kind_of(entry.key) is ir.Kind.STRING:
            return py.method(whole.code, "get", key)
        return call(self.scope.file.ex("lookup"), whole.code, key)

    def _splits(self, step: s.Splits, subject: Expr) -> Expr:
        layout = [data.segment(self.scope, segment) for segment in step.layout]
        split = call(self.scope.file.ex("split_binary", "bits"), subject, *layout)
        name = py.Name(self.scope.fresh("segments"))
        self._places[step.segments] = Place(name, name.text)
        kept = split if step.segments.is_ignored else py.Named(name, split)
        return py.Comparison(kept, "is not", py.NONE)

    def _outlives_head(self, var: ir.Var) -> bool:
        return self.scope.known.mentions[var] > self._head.count(var)

    def finish(self) -> Suite:
        """Adds the guard to the tests, and gives the assignments to make once they have passed."""
        scope = self.scope
        if self._must_test and not self.tests:
            self._is_forced = True
            for pattern, place in list(self._required):
                self.require(pattern, place)
        if self._guard:
            self.tests.append(expression(scope, self._guard))
        places = {var: scope.places.pop(var) for var in self._bound}
        for var, place in places.items():
            scope.sight.bind(var, place.type)
        wanted = [
            (scope.variable(var), place)
            for var, place in places.items()
            if self._outlives_head(var) and scope.variable(var) != place.code
        ]
        # A variable may take over the name of the subject that the others are read from.
        roots = {place.root for _, place in wanted}
        if sum(name.text in roots for name, _ in wanted) > 1:
            targets = py.together(name for name, _ in wanted)
            return [py.Assign(targets, py.together(place.code for _, place in wanted))]
        wanted.sort(key=lambda binding: binding[0].text in roots)
        return [py.Assign(name, place.code, scope.annotation(name.text)) for name, place in wanted]
