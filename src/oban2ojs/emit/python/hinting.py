"""What a Python type checker is told of each type."""

from collections.abc import Iterable

from oban2ojs.emit.python import hints, shapes, type_text
from oban2ojs.emit.python.atom_places import REASON
from oban2ojs.emit.python.catalog import Catalog, EnumClass
from oban2ojs.emit.python.hints import ANY, Hint, Option
from oban2ojs.ir import types as ty
from oban2ojs.passes.inference import lattice

_BUILTINS: dict[ty.Type, tuple[str, ...]] = {
    ty.NIL: ("None",),
    ty.TRUE: ("bool",),
    ty.FALSE: ("bool",),
    ty.INT: ("int",),
    ty.INTEGER: ("int",),
    ty.FLOAT: ("float",),
    ty.TEXT: ("str",),
    ty.BINARY: ("str", "bytes"),
}

_TIMES: dict[ty.Type, Option] = {
    ty.DATE: Option("datetime", "date"),
    ty.TIME: Option("datetime", "time"),
    ty.UTC_DATETIME: Option("datetime", "datetime"),
    ty.NAIVE_DATETIME: Option("ex", "NaiveDatetime"),
    ty.DECIMAL: Option("decimal", "Decimal"),
}

_LONGEST, _DEEPEST = 14, 4


class Hinting:
    """With `native`, for a port or a field, where times are Python's own."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._found: dict[tuple[ty.Type, bool], Hint] = {}

    def of(self, type: ty.Type, native: bool = False) -> Hint:
        if (type, native) not in self._found:
            self._found[type, native] = self._of(type, native)
        return self._found[type, native]

    def of_argument(self, type: ty.Type) -> Hint:
        """A port is given the class of a model in place of its module."""
        models = [one for case in ty.members(type) if (one := self._catalog.model_named(case))]
        if models:
            classes = tuple(Option("models", one.name) for one in models)
            others = lattice.keep(type, lambda case: not self._catalog.model_named(case))
            return hints.union(
                [Option("builtins", "type", (classes,)), *self.of(others, native=True)]
            )
        is_object = isinstance(type, ty.Args) or type == ty.Dict(ty.TEXT, ty.JSON)
        # A job's args are a TypedDict, which is no Mapping of anything narrower than Term.
        return self.of(
            ty.Dict(ty.TEXT, ty.ANY) if is_object and type not in self._catalog.args else type,
            native=True,
        )

    def of_tag(self, type: ty.Type) -> Hint:
        """Of the atoms that lead tuples."""
        enum = self._catalog.enum_of(shapes.enumerable_atoms(type), are_tags=True)
        return (Option("enum", enum.name),) if enum else ANY

    def of_reason(self, atom: str) -> Hint:
        return (Option("enum", REASON),) if atom in self._catalog.reasons else ANY

    def _of(self, type: ty.Type, native: bool) -> Hint:
        cases = ty.members(type)
        options: list[Option] = []
        if ty.JSON in cases or shapes.JSON_CONTAINERS.issubset(cases):
            options.append(hints.JSON)
            cases = [case for case in cases if not lattice.fits(case, ty.JSON)]
        atoms = shapes.atoms(type)
        listed = shapes.enumerable_atoms(type)
        enum = (self._catalog.enum_of(atoms) or self._catalog.enum_of(listed)) if listed else None
        for case in cases:
            if isinstance(case, ty.Named):
                options.append(
                    Option("enum", enum.name) if enum and case.name in enum.atoms else hints.ATOM
                )
            else:
                options += self._options(
                    case, native, self._catalog.enum_of(shapes.tags(type), are_tags=True)
                )
        return _shortened(hints.union(options))

    def _options(self, case: ty.Type, native: bool, tag_enum: EnumClass | None) -> Iterable[Option]:
        if found := self._catalog.class_of(case):
            return [Option("models", found.name)]
        match case:
            case ty.Args() if case in self._catalog.args:
                return [Option("args", self._catalog.args[case].name)]
            case ty.Job(ty.Args() as args) if args in self._catalog.args:
                return [Option("runtime", "Job", (self.of(args),))]
            case ty.List(item):
                return [Option("builtins", "list", (self.of(item, native),))]
            case ty.Tuple((_, payload)) if tag := shapes.tag_of(case):
                name, part = shapes.TAGGED[tag]
                inner = self.of(payload, native)
                # A list of reasons that is known only in part is long, and tells a reader little.
                is_vague = part == "reason" and hints.has_unknown(inner)
                return [Option("ex", name, (ANY if is_vague else inner,))]
            case ty.Tuple(items):
                parts = [self.of(item, native) for item in items]
                if case.tag:
                    is_listed = tag_enum and case.tag in tag_enum.atoms
                    parts[0] = (
                        Option("enum", tag_enum.name) if tag_enum and is_listed else hints.ATOM,
                    )
                return [Option("builtins", "tuple", tuple(parts))]
            case ty.Record() | ty.Dict() | ty.Args():
                whole = lattice.as_dict(case)
                is_plain = shapes.has_plain_keys(whole)
                key = self.of(whole.key) if is_plain or whole.key == ty.NEVER else ANY
                value = self.of(whole.value, native and isinstance(case, ty.Dict))
                return [Option("collections.abc", "Mapping", (key, value))]
            case ty.Function(params, result):
                # A closure's parameters are left open, so that any lambda fits.
                return [
                    Option("collections.abc", "Callable", (*[ANY] * len(params), self.of(result)))
                ]
            case ty.Job():
                return [Option("runtime", "Job")]
            case ty.MAP_SET:
                return [Option("ex", "MapSet")]
            case ty.ATOM:
                return [hints.ATOM]
            case ty.NOT_LOADED:
                return [hints.UNLOADED]
        if case in _TIMES and (native or case != ty.DECIMAL):
            return [_TIMES[case] if native else Option("ex", type_text.written(case))]
        return [Option("builtins", name) for name in _BUILTINS.get(case, ())] or [hints.TERM]

    def is_exact(self, type: ty.Type) -> bool:
        """Whether `ex` would read just this type back from its annotation."""
        cases = ty.members(type)
        atoms = shapes.atoms(type)
        enum = self._catalog.enum_of(atoms) if shapes.enumerable_atoms(type) else None
        if atoms and not (enum and atoms == set(enum.atoms)):
            return False
        sizes = [
            len(one.items) for one in cases if isinstance(one, ty.Tuple) and not shapes.tag_of(one)
        ]
        if len(set(sizes)) < len(sizes):
            return False
        if (ty.TRUE in cases) != (ty.FALSE in cases) or shapes.JSON_CONTAINERS.issubset(cases):
            return False
        if sum(1 for _ in lattice.parts(type)) >= _LONGEST:
            return False
        return bool(cases) and all(map(self._is_exact_case, cases))

    def _is_exact_case(self, case: ty.Type) -> bool:
        match case:
            case ty.List(item):
                return self.is_exact(item)
            case ty.Tuple((_, payload)) if shapes.tag_of(case) and payload is not ty.ANY:
                is_said = self.of(case)[0].args != (ANY,)
                return is_said and self.is_exact(payload)
            case ty.Tuple(items) if shapes.tag_of(case) or not case.tag:
                return all(map(self.is_exact, items[bool(case.tag) :]))
            case ty.Dict(key, value):
                return key in (ty.TEXT, ty.ANY) and self.is_exact(value)
            case ty.Record(fields) if found := self._catalog.class_of(case):
                return found.types == dict(fields) and all(map(self.is_exact, found.types.values()))
            case ty.Struct():
                return case == ty.NOT_LOADED or self._catalog.class_of(case) is not None
        return isinstance(case, ty.Basic | ty.Named)


def _shortened(hint: Hint, depth: int = _DEEPEST) -> Hint:
    """Nobody can read a long annotation, so it says less of what lies deep inside."""
    while hints.size(hint) > _LONGEST and depth:
        depth -= 1
        hint = hints.cut(hint, depth)
    return hint
