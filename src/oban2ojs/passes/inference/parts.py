"""The types of what is inside a value: its fields, entries and items."""

from collections.abc import Callable
from typing import TypeAlias

from oban2ojs import ir
from oban2ojs.ir import types as ty
from oban2ojs.ir.types import ANY, NEVER, Type
from oban2ojs.passes.inference.lattice import as_dict, cases, is_unknown, join, tuple_of, union

Models: TypeAlias = Callable[[str], ir.Model | None]
# A key as far as it is known: a string, or the type of any other, which for an atom names it.
Key: TypeAlias = str | Type

MAPS = (ty.Record, ty.Dict, ty.Args)
_MOMENTS = (ty.DATE, ty.TIME, ty.NAIVE_DATETIME, ty.UTC_DATETIME)
LIBRARY_STRUCTS: dict[str, Type] = {one.value: one for one in (*_MOMENTS, ty.DECIMAL)}
# Only the library makes an Opaque of these, so what it holds is certain.
COLLECTIONS = ("MapSet", "Range", "Stream")
_CALENDAR = dict.fromkeys(("year", "month", "day", "hour", "minute", "second"), ty.INT)


def key_of(value: ir.Expr) -> Key:
    value = value.value if isinstance(value, ir.Constant) else value
    is_text = isinstance(value, ir.Literal) and isinstance(value.value, str)
    return str(value.value) if isinstance(value, ir.Literal) and is_text else value.type


def struct_name(case: Type) -> str | None:
    if isinstance(case, ty.Basic):
        return case.value if case is ty.MAP_SET or case.value in LIBRARY_STRUCTS else None
    return case.name if isinstance(case, ty.Struct) else None


def is_map(case: Type) -> bool:
    return isinstance(case, MAPS) or struct_name(case) is not None


def struct_type(models: Models, name: str) -> Type:
    """Of a value that is only known to be this struct."""
    if models(name):
        return ty.Struct(name)
    known = LIBRARY_STRUCTS.get(name, ty.UTC_DATETIME)
    return ty.Opaque(name, ANY) if known is ty.UTC_DATETIME else known


def entry(models: Models, case: Type, key: Key) -> tuple[Type, bool]:
    """For one alternative: the type under a key if that is there, and whether it must be."""
    name = key.name if isinstance(key, ty.Named) else None
    match case:
        case ty.Record(fields, by_strings) if isinstance(key, str | ty.Named):
            found = dict(fields).get(name or str(key)) if by_strings == (name is None) else None
            return found or NEVER, found is not None
        case ty.Args(fields, required) if isinstance(key, str):
            return dict(fields).get(key, ty.JSON), key in required
        case ty.Record() | ty.Dict() | ty.Args():
            is_ruled_out = name is not None and as_dict(case).key is ty.TEXT
            return NEVER if is_ruled_out else as_dict(case).value, False
        case ty.NOT_LOADED if name and not name.startswith("__"):
            return NEVER, False
        case ty.Struct(module, given) if name and (model := models(module)):
            field = model.field(name)
            return (dict(given).get(name, field.type), True) if field else (ANY, False)
        case ty.Basic() if case in _MOMENTS and name in _CALENDAR:
            return ty.INT, False
    return ANY if is_unknown(case) or is_map(case) else NEVER, False


def fetched(models: Models, whole: Type, key: Key) -> Type:
    """What a read gives that raises if the key is missing."""
    return union(entry(models, case, key)[0] for case in cases(whole))


def looked_up(models: Models, whole: Type, key: Key, default: Type) -> Type:
    """What `Map.get` and `Access.get` give."""
    found: Type = NEVER
    for case in cases(whole):
        if isinstance(case, ty.List):
            one, is_there = keyword(case, key), False
        else:
            one, is_there = entry(models, case, key)
        found = join(found, one if is_there else join(one, default))
    return found


def keyword(whole: Type, key: Key) -> Type:
    """The type under a key of a keyword list, if that is there."""
    found: Type = NEVER
    for case in cases(items(whole)):
        if isinstance(case, ty.Tuple) and len(case.items) == 2:
            if not (case.tag and isinstance(key, ty.Named)) or case.tag == key.name:
                found = join(found, case.items[1])
        elif is_unknown(case):
            return ANY
    return found


def items(whole: Type) -> Type:
    """What walking it gives."""
    return union(map(_items, cases(whole)))


def _items(case: Type) -> Type:
    match case:
        case ty.List(item):
            return item
        case ty.Record() | ty.Dict() | ty.Args():
            return tuple_of((as_dict(case).key, as_dict(case).value))
        case ty.Opaque(name, of) if name in COLLECTIONS:
            return of
        case ty.NOT_LOADED:
            return NEVER
        case ty.Opaque() | ty.Struct() | ty.Function() | ty.ANY | ty.MAP_SET:
            return ANY
    return NEVER


def element(whole: Type, position: int) -> Type:
    if is_unknown(whole):
        return ANY
    tuples = (case for case in cases(whole) if isinstance(case, ty.Tuple))
    return union(one.items[position] for one in tuples if 0 <= position < len(one.items))


def map_of(entries: list[tuple[Key, Type]]) -> Type:
    """A map with just these entries, of which a later one wins."""
    keys = [key for key, _ in entries]
    atoms = {key.name: value for key, value in entries if isinstance(key, ty.Named)}
    if all(isinstance(key, ty.Named) for key in keys) and "__struct__" not in atoms:
        return ty.Record(tuple(sorted(atoms.items())))
    if all(isinstance(key, str) for key in keys):
        return ty.Record(tuple(sorted({str(key): one for key, one in entries}.items())), True)
    return dict_of(union(map(key_type, keys)), union(value for _, value in entries))


def key_type(key: Key) -> Type:
    return ty.TEXT if isinstance(key, str) else key


def dict_of(key: Type, value: Type) -> Type:
    """A map whose `__struct__` may hold a module may be a struct, of which nothing is known."""

    def may_be(type: Type, is_wanted: Callable[[str], bool]) -> bool:
        return any(
            is_wanted(case.name)
            if isinstance(case, ty.Named)
            else is_unknown(case) or case is ty.ATOM
            for case in cases(type)
        )

    if may_be(key, "__struct__".__eq__) and may_be(value, bool):
        return ANY
    return ty.Dict(key, value)


def with_entry(whole: Type, key: Key, value: Type) -> Type:
    """What `Map.put` gives. For a struct that is unknown, since its field may no longer fit."""
    return union(_with_entry(case, key, value) for case in cases(whole))


def _with_entry(case: Type, key: Key, value: Type) -> Type:
    if isinstance(case, ty.Record):
        return map_of([*entries_of(case), (key, value)])
    if isinstance(case, MAPS) and not isinstance(dict_of(key_type(key), value), ty.Basic):
        held = as_dict(case)
        return ty.Dict(join(held.key, key_type(key)), join(held.value, value))
    return ANY if is_unknown(case) or is_map(case) else NEVER


def entries_of(record: ty.Record) -> list[tuple[Key, Type]]:
    return [(name if record.by_strings else ty.Named(name), one) for name, one in record.fields]
