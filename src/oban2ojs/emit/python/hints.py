"""Types as a Python type checker is told them, and whether it would take one for another."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from oban2ojs.emit.python import shapes, type_text
from oban2ojs.emit.python.catalog import REASON, Catalog, EnumClass, enumerable_atoms, tags
from oban2ojs.ir import types as ty
from oban2ojs.passes.inference import lattice


class Option(NamedTuple):
    """One alternative of a union."""

    home: str  # "builtins", "ex", "models", "enum", "runtime", or a module of Python's
    name: str
    args: tuple[Hint, ...] = ()


Hint: TypeAlias = tuple[Option, ...]

_TERM, _JSON, _ATOM = Option("ex", "Term"), Option("ex", "Json"), Option("ex", "Atom")
_NONE, _UNLOADED = Option("builtins", "None"), Option("ex", "Unloaded")
ANY: Hint = (_TERM,)
NONE: Hint = (_NONE,)
OUTCOME: Hint = (Option("ex", "Outcome"),)
_OUTCOMES = (*(Option("ex", name, (ANY,)) for name, _ in shapes.TAGGED.values()), _ATOM, _NONE)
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
_JSON_CONTAINERS = {ty.List(ty.JSON), ty.Dict(ty.TEXT, ty.JSON)}
_JSON_SCALARS = ("None", "bool", "int", "float", "str")


class Hints:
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
        models = [self._catalog.models.get(name.removeprefix("Elixir.")) for name in _modules(type)]
        if not any(models):
            # A TypedDict is no Mapping of anything narrower.
            is_object = type == ty.Dict(ty.TEXT, ty.JSON) or (
                isinstance(type, ty.Args) and type not in self._catalog.args
            )
            return self.of(ty.Dict(ty.TEXT, ty.ANY) if is_object else type, native=True)
        classes = tuple(Option("models", one.name) for one in models if one)
        others = lattice.keep(type, lambda case: not self.is_model_module(case))
        return _union([Option("builtins", "type", (classes,)), *self.of(others, native=True)])

    def of_options(self, options: dict[str, ty.Type]) -> Hint:
        """Of any of a port's keyword arguments."""
        return _union(one for type in options.values() for one in self.of(type, native=True))

    def of_reason(self, atom: str) -> Hint:
        return (Option("enum", REASON),) if atom in self._catalog.reasons else ANY

    def is_model_module(self, case: ty.Type) -> bool:
        name = case.name if isinstance(case, ty.Named) else ""
        return name.startswith("Elixir.") and name.removeprefix("Elixir.") in self._catalog.models

    def _of(self, type: ty.Type, native: bool) -> Hint:
        cases = ty.members(type)
        options: list[Option] = []
        if ty.JSON in cases or _JSON_CONTAINERS.issubset(cases):
            options.append(_JSON)
            cases = [case for case in cases if not lattice.fits(case, ty.JSON)]
        atoms = shapes.atoms(type)
        enum = self._catalog.enum_of(atoms) or self._catalog.enum_of(enumerable_atoms(type))
        for case in cases:
            if isinstance(case, ty.Named):
                options.append(
                    Option("enum", enum.name) if enum and case.name in enum.atoms else _ATOM
                )
            else:
                options += self._options(
                    case, native, self._catalog.enum_of(tags(type), are_tags=True)
                )
        return _shortened(_union(options))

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
                return [Option("ex", shapes.TAGGED[tag][0], (self.of(payload, native),))]
            case ty.Tuple(items):
                parts = [self.of(item, native) for item in items]
                if case.tag:
                    is_listed = tag_enum and case.tag in tag_enum.atoms
                    parts[0] = (Option("enum", tag_enum.name) if tag_enum and is_listed else _ATOM,)
                return [Option("builtins", "tuple", tuple(parts))]
            case ty.Record() | ty.Dict() | ty.Args():
                whole = lattice.as_dict(case)
                is_plain = shapes.is_a(whole.key, ty.TEXT, ty.INTEGER)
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
            case ty.ATOM:
                return [_ATOM]
            case ty.NOT_LOADED:
                return [_UNLOADED]
        if case in _TIMES and (native or case != ty.DECIMAL):
            return [_TIMES[case] if native else Option("ex", type_text.written(case))]
        return [Option("builtins", name) for name in _BUILTINS.get(case, ())] or [_TERM]

    def is_exact(self, type: ty.Type) -> bool:
        """Whether `ex` would read just this type back from its annotation."""
        cases = ty.members(type)
        atoms = shapes.atoms(type)
        enum = self._catalog.enum_of(atoms)
        if atoms and not (enum and atoms == set(enum.atoms)):
            return False
        sizes = [
            len(one.items) for one in cases if isinstance(one, ty.Tuple) and not shapes.tag_of(one)
        ]
        if len(set(sizes)) < len(sizes):
            return False
        if (ty.TRUE in cases) != (ty.FALSE in cases) or _JSON_CONTAINERS.issubset(cases):
            return False
        if sum(1 for _ in lattice.parts(type)) >= _LONGEST:
            return False
        return bool(cases) and all(map(self._is_exact_case, cases))

    def _is_exact_case(self, case: ty.Type) -> bool:
        match case:
            case ty.List(item):
                return self.is_exact(item)
            case ty.Tuple(items):
                return all(map(self.is_exact, items[1:] if shapes.tag_of(case) else items))
            case ty.Dict(key, value):
                return key in (ty.TEXT, ty.ANY) and self.is_exact(value)
            case ty.Record(fields) if found := self._catalog.class_of(case):
                return found.types == dict(fields) and all(map(self.is_exact, found.types.values()))
            case ty.Struct():
                return case == ty.NOT_LOADED or self._catalog.class_of(case) is not None
        return isinstance(case, ty.Basic | ty.Named)


def _modules(type: ty.Type) -> list[str]:
    return sorted(name for name in shapes.atoms(type) if name.startswith("Elixir."))


def _union(options: Iterable[Option]) -> Hint:
    found: dict[object, Option] = {}
    for one in options:
        sort = (one.home, one.name, len(one.args))
        # A type checker cannot tell tuples apart by an atom, so it is told only what they share.
        other = found.get(sort, one).args
        args = tuple(a if a == b else ANY for a, b in zip(one.args, other, strict=True))
        found[sort] = one._replace(args=args)
    listed = list(found.values())
    if _TERM in listed:
        return ANY
    if _UNLOADED in listed and _NONE in listed:
        listed.remove(_NONE)
    return tuple(sorted(listed, key=lambda one: (one in (_NONE, _UNLOADED), _is_failure(one))))


def _shortened(hint: Hint, depth: int = _DEEPEST) -> Hint:
    """Nobody can read a long annotation, so it says less of what lies deep inside."""
    while _size(hint) > _LONGEST and depth:
        depth -= 1
        hint = _cut(hint, depth)
    return hint


def _size(hint: Hint) -> int:
    return sum(1 + sum(map(_size, one.args)) for one in hint if one != _TERM)


def _cut(hint: Hint, depth: int) -> Hint:
    def cut(part: Hint) -> Hint:
        return _cut(part, depth - 1) if depth > 0 else ANY

    return tuple(one._replace(args=tuple(map(cut, one.args))) for one in hint)


def _is_failure(option: Option) -> bool:
    return option.home == "ex" and option.name in ("Error", "Cancel", "Discard", "Snooze")


def is_open(hint: Hint) -> bool:
    """Whether a type checker lets anything pass for it."""
    return _TERM in hint or not hint


def with_enums_of(declared: Hint, narrowed: Hint) -> Hint:
    """An atom stays of the class that its variable has, however few it may still be."""
    atoms = [one for one in declared if one.home == "enum" or one == _ATOM]
    others = [one for one in narrowed if one.home != "enum" and one != _ATOM]
    return narrowed if len(others) == len(narrowed) or not atoms else _union([*atoms, *others])


def enum_names(hint: Hint) -> list[str]:
    return [one.name for one in hint if one.home == "enum"]


def fits(given: Hint, wanted: Hint) -> bool:
    if is_open(wanted) or _UNLOADED in wanted:
        return True
    wide = _OUTCOMES if wanted == OUTCOME else wanted
    narrow = _OUTCOMES if given == OUTCOME else given
    return all(any(_option_fits(one, other) for other in wide) for one in narrow)


def _option_fits(given: Option, wanted: Option) -> bool:
    if given in (_TERM, _UNLOADED, wanted):
        return True
    if wanted == _JSON:
        if given.name in ("list", "Mapping"):
            return fits(given.args[-1], (_JSON,)) and fits(given.args[0], (_JSON,))
        return given.name in _JSON_SCALARS
    is_mapping = wanted.name == "Mapping" and wanted.home != "models"
    if given.home == "models" or (given.home == "args" and wanted.args[1:] == (ANY,)):
        return is_mapping
    if given.home == wanted.home == "runtime":
        return not (given.args and wanted.args)
    if (given.home, given.name, len(given.args)) != (wanted.home, wanted.name, len(wanted.args)):
        return (given.name, wanted.name) in (("bool", "int"), ("int", "float"))
    pairs = list(zip(given.args, wanted.args, strict=True))
    is_invariant = given.name == "list" and given.args != ((),)
    return all(fits(a, b) and (not is_invariant or fits(b, a)) for a, b in pairs)


def inner(hint: Hint, name: str, size: int) -> tuple[Hint, ...] | None:
    """What the alternative of this name holds. None if there is no such alternative."""
    options = _OUTCOMES if hint == OUTCOME else hint
    if is_open(options) or _UNLOADED in options:
        return (ANY,) * size
    for one in options:
        if one.name == name and one.home != "models" and len(one.args) == size:
            return one.args
    if _JSON in options and name in ("list", "Mapping"):
        return ((Option("builtins", "str"),), (_JSON,))[-size:]
    return None
