"""A clause's head as a `case` line. What Python's patterns cannot say goes into its guard."""

from collections.abc import Sequence

from oban2ojs import ir
from oban2ojs.emit.python import data, hints, literals, shapes
from oban2ojs.emit.python import syntax as py
from oban2ojs.emit.python.catalog import DataClass
from oban2ojs.emit.python.conditions import Conditions
from oban2ojs.emit.python.operators import struct_class
from oban2ojs.emit.python.scope import Place, Scope
from oban2ojs.emit.python.syntax import Expr, call
from oban2ojs.ir import types as ty
from oban2ojs.ir.facts import kind_of, walk
from oban2ojs.model.naming import snake
from oban2ojs.passes.inference import lattice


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
        head.conditions = Conditions(scope, tuple(patterns), guard, must_test=True)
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


def _class_of(pattern: ir.Pattern) -> ty.Type:
    """What a type checker learns of a value that matches."""
    match pattern:
        case ir.Capture(_, inner) if inner:
            return _class_of(inner)
        case ir.Equals(ir.Atom()):
            return ty.ATOM
        case ir.Equals(ir.Literal(value)):
            return ty.NIL if value is None else ty.BINARY if isinstance(value, str) else ty.ANY
        case ir.TuplePattern((ir.Equals(ir.Atom(tag)), _)) if tag in shapes.TAGGED:
            return ty.tagged(tag, ty.ANY)
        case ir.ListPattern():
            return shapes.ANY_LIST
        case ir.MapPattern(_, str(module)):
            return shapes.of_struct(module)
    return ty.ANY


class _Head:
    def __init__(self, scope: Scope, conditions: Conditions) -> None:
        self.scope = scope
        self.conditions = conditions

    def top(self, pattern: ir.Pattern, subject: Place) -> Expr:
        if not is_native(pattern):
            self.conditions.require(pattern, subject)
            return py.ANYTHING
        self.scope.sight.test(subject.value, _class_of(pattern))
        is_tuple = subject.value and kind_of(subject.value) is ir.Kind.TUPLE
        return self._native(pattern, "value", subject.type, bool(is_tuple))

    def _inner(self, pattern: ir.Pattern, hint: str, type: ty.Type) -> Expr:
        if is_native(pattern):
            return self._native(pattern, hint, type)
        if isinstance(pattern, ir.Capture) and pattern.pattern:
            name, pattern = self._capture(pattern.var, type), pattern.pattern
        else:
            name = self._fresh(hint)
        self.conditions.require(pattern, Place(name, name.text, None, type))
        return name

    def _fresh(self, hint: str) -> py.Name:
        return py.Name(self.scope.fresh(hint, f"given_{hint}"))

    def _capture(self, var: ir.Var, type: ty.Type) -> py.Name:
        self.scope.sight.bind(var, type)
        self.scope.widen(var, type)
        return self.scope.declare(var)

    def _native(
        self, pattern: ir.Pattern, hint: str, type: ty.Type, is_tuple: bool = False
    ) -> Expr:
        scope, ex = self.scope, self.scope.file.ex
        match pattern:
            case ir.Capture(var, None | ir.Wildcard()):
                return self._capture(var, type)
            case ir.Capture(var, inner) if inner:
                shape = self._native(inner, hint, type, is_tuple)
                if isinstance(shape, py.Name) and isinstance(inner, ir.Capture):
                    shape = py.As(py.ANYTHING, shape)
                if isinstance(shape, py.List) and ty.JSON in ty.members(type):
                    shape = call("list", shape)  # A type checker would see only a Sequence.
                wanted = _class_of(inner)
                kept = lattice.keep(type, lambda case: shapes.may_be(case, wanted))
                return py.As(shape, self._capture(var, kept))
            case ir.Equals(ir.Atom(name) as atom):
                known = scope.file.project.hints
                wanted_enum = known.of_tag(type) if hint == "tag" else known.of(type)
                if hint == "reason" and not hints.enum_names(wanted_enum):
                    wanted_enum = known.of_reason(name)
                if member := data.enum_member(scope.file, name, scope.enum_for(atom, wanted_enum)):
                    return member
                if data.is_word(name):
                    return py.Attribute(ex("Atom"), name)
                return call(ex("Atom"), py.string(name))
            case ir.Equals(ir.Literal(value)):
                written = data.literal(value)
                if isinstance(value, int) and not isinstance(value, bool):
                    is_plain = not shapes.may_be(type, ty.FLOAT, ty.BOOLEAN)
                    if is_plain or value not in (0, 1):
                        return written if is_plain else call("int", written)
                    return call(ex("Integer"), written)
                return call("float", written) if isinstance(value, float) else written
            case ir.TuplePattern((ir.Equals(ir.Atom(tag)), second)) if tag in shapes.TAGGED:
                name, attribute = shapes.TAGGED[tag]
                if isinstance(second, ir.Wildcard):
                    return call(ex(name))
                payload = shapes.element_of(type, 2, 1, tag)
                return call(ex(name), self._inner(second, attribute, payload))
            case ir.TuplePattern(items):
                types = (shapes.element_of(type, len(items), at) for at in range(len(items)))
                parts = zip(items, types, strict=True)
                names = ["reason" if hint == "reason" else "tag", *["element"] * len(items)]
                shape = py.Tuple(
                    [self._inner(item, names[at], own) for at, (item, own) in enumerate(parts)]
                )
                is_bare = is_tuple or not shapes.may_be(type, shapes.ANY_LIST)
                return shape if is_bare else call("tuple", shape)
            case ir.ListPattern(items, tail):
                item_type = shapes.item_of(type)
                shape = py.List([self._inner(item, "item", item_type) for item in items])
                if tail:
                    shape.items.append(py.Unpacked(self._inner(tail, "rest", ty.List(item_type))))
                is_bare = shapes.each(type, lambda case: not isinstance(case, ty.Tuple))
                return shape if is_bare else call("list", shape)
            case ir.MapPattern():
                return self._map(pattern, hint, type)
        return py.ANYTHING

    def _map(self, pattern: ir.MapPattern, hint: str, type: ty.Type) -> Expr:
        scope = self.scope
        if pattern.struct:
            type = ty.Struct(pattern.struct)
        elif owners := scope.sight.owners(type, [key for key, _ in pattern.entries]):
            type = lattice.union(owners)
        elif type is not ty.ANY:
            type = lattice.keep(type, shapes.is_keyed)
        if (
            pattern.struct
            and not pattern.entries
            and (whole := struct_class(scope, pattern.struct))
        ):
            return call(whole)
        if kind := self._class_for(pattern, type):
            return self._instance(pattern, kind)
        if scope.sight.has_models(type) and pattern.entries:
            # Only a field that is read by name is checked against its type.
            name = self._fresh(hint)
            self.conditions.require(
                pattern, Place(name, name.text, None, ty.ANY if pattern.struct else type)
            )
            return py.As(py.Dict([]), name)
        fields = py.Dict([])
        for key, inner in pattern.entries:
            written = _key(key) or ""
            is_atom = isinstance(key, ir.Atom)
            code = data.atom(scope.file, written[1:]) if is_atom else py.Literal(written)
            fields.entries.append(
                (code, self._inner(inner, _hint(written), scope.sight.entry_type(type, key)))
            )
        if pattern.struct is None:
            return fields
        arguments = [fields] if fields.entries else []
        return call(scope.file.ex("Struct"), py.string(pattern.struct), *arguments)

    def _class_for(self, pattern: ir.MapPattern, type: ty.Type) -> DataClass | None:
        """The class of every map that may come, if its attributes will do for the pattern."""
        catalog = self.scope.file.project.catalog
        if pattern.entries and ty.NOT_LOADED in ty.members(type):
            type = lattice.keep(type, lambda case: case != ty.NOT_LOADED)
        kind = catalog.class_of(type) if catalog.is_instance(type) else None
        for key, _ in pattern.entries:
            if not (kind and isinstance(key, ir.Atom) and key.name in kind.types):
                return None
        return kind

    def _instance(self, pattern: ir.MapPattern, kind: DataClass) -> Expr:
        fields: list[Expr] = []
        for key, inner in pattern.entries:
            assert isinstance(key, ir.Atom)
            type = kind.types[key.name]
            if shapes.has_times(type) and not _ignores_form(inner):
                shape: Expr = self._fresh(f"native_{_hint(key.name)}")
                assert isinstance(shape, py.Name)
                converted = call(self.scope.file.ex("elixir_times"), shape)
                self.conditions.require(inner, Place(converted, shape.text))
            else:
                shape = self._inner(inner, _hint(key.name), type)
            fields.append(py.Keyword(kind.attributes[key.name], shape))
        return call(self.scope.file.model(kind.name), *fields)


def _hint(key: str) -> str:
    return snake(key) if snake(key)[:1].isalpha() else "value"


def _ignores_form(pattern: ir.Pattern) -> bool:
    """Whether it is the same for a time in Python's form as in Elixir's."""
    is_nil = isinstance(pattern, ir.Equals) and shapes.type_of(pattern.value) == ty.NIL
    return is_nil or isinstance(pattern, ir.Wildcard)
