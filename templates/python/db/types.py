"""Ecto's types, with the PostgreSQL adapter's rules.

A type is the name of a primitive one, "uuid", or one of these lists:

    ["array", type]  ["map", type]  ["enum", [[name, stored], ...], embeds_stored]
    ["embeds_one" or "embeds_many", schema, on_replace]  ["inexact", what]

An enum that the EctoEnum library defines has its module's name as a fourth item.
"""

from collections.abc import Callable
from typing import NamedTuple

from ..ex import clock, decimals, floats, order, uuids
from ..ex.enumerable import iterate
from ..ex.errors import NotPorted, argument_error, failure, require
from ..ex.guards import is_binary, is_integer
from ..ex.inspection import inspect
from ..ex.values import MISSING, Atom, Ok, Term, as_map, key, struct_name
from . import time_types
from .schemas import Embed, complete, ecto_version, embed_of, schema_named
from .time_types import CLOCKS

_ENUMERABLES = ("MapSet", "Range", "Date.Range", "Stream")
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_TESTS: dict[str, Callable[[Term], bool]] = {
    "id": is_integer,
    "integer": is_integer,
    "string": is_binary,
    "binary": is_binary,
    "binary_id": is_binary,
    "float": lambda value: isinstance(value, float),
    "boolean": lambda value: isinstance(value, bool),
    "map": lambda value: isinstance(value, dict),
    "date": lambda value: struct_name(value) == "Date",
    "any": lambda _value: True,
}


class Invalid(NamedTuple):
    """The answer for a value that is not of the type. `details` go into a changeset's error."""

    details: tuple[Term, ...] = ()


INVALID = Invalid()
_Convert = Callable[[Term, Term], Term]


def _found(value: Term) -> Term:
    return INVALID if value is MISSING else value


def _unwrapped(result: Term) -> Term:
    return result.value if isinstance(result, Ok) else INVALID


def _whole(parsed: Term) -> Term:
    return parsed[0] if isinstance(parsed, tuple) and parsed[1] == "" else INVALID


def decimal_digits() -> int:
    """Ecto 3.14 came with Decimal 3, which has more digits."""
    return 34 if ecto_version() >= (3, 14) else decimals.DIGITS


def as_decimal(value: Term) -> Term:
    if struct_name(value) == "Decimal":
        return value
    if isinstance(value, float):
        return decimals.from_float(value)
    return decimals.new(value) if is_integer(value) else INVALID


def _same(kind: str, value: Term) -> Term:
    if kind != "decimal":
        return value if _TESTS[kind](value) else INVALID
    number = as_decimal(value)
    if number is not INVALID and not is_integer(number[Atom.coef]):
        raise argument_error(f"{inspect(number)} is not allowed for type :decimal")
    return number


def _at(place: Term, invalid: Invalid) -> Invalid:
    """Says where in a list or a map the error is, if the error has details."""
    if not invalid.details:
        return invalid
    details = dict(invalid.details)
    return Invalid(tuple((details | {Atom.source: [place, *details.get(Atom.source, [])]}).items()))


def _each(kind: Term, value: Term, convert: _Convert) -> Term:
    """Converts the items of an array or the values of a map."""
    is_array = kind[0] == "array"
    if not isinstance(value, list | dict) or isinstance(value, list) != is_array:
        return INVALID
    converted = {}
    for place, item in enumerate(value) if isinstance(value, list) else order.entries(value):
        if isinstance(one := convert(kind[1], item), Invalid):
            return _at(place, one)
        converted[key(place)] = one
    return list(converted.values()) if is_array else as_map(converted)


def _member(kind: Term, stored: Term) -> Term:
    """The atom of an enum that a column's value stands for."""
    return next((Atom(name) for name, one in kind[1] if order.same(one, stored)), INVALID)


def _cast_primitive(kind: str, value: Term) -> Term:
    match kind:
        case "id" | "integer":
            return INVALID if (number := time_types.whole_number(value)) is None else number
        case "float" if is_binary(value):
            return _whole(floats.parse(value))
        case "float" if is_integer(value):
            return float(value)
        case "decimal" if is_binary(value):
            number = _whole(decimals.parse(value, decimal_digits()))
            return number if number is not INVALID and is_integer(number[Atom.coef]) else INVALID
        case "boolean" if isinstance(value, str):
            return _BOOLEANS.get(value, INVALID)
        case "uuid":
            return _unwrapped(uuids.cast(value))
        case "date":
            return _found(time_types.cast_date(value))
        case _ if kind in CLOCKS:
            return _found(time_types.cast_clock(kind, value))
    return _same(kind, value)


def _library_member(kind: Term, value: Term) -> Term:
    """EctoEnum takes a member's atom, its name or its stored value."""
    forms = ((Atom(name), name, stored) for name, stored in kind[1])
    return next((each for each in forms if any(order.same(one, value) for one in each)), None)


def _dump_enum(kind: Term, value: Term) -> Term:
    if not kind[3:]:
        return next((stored for name, stored in kind[1] if Atom(name) is value), INVALID)
    if member := _library_member(kind, value):
        return member[2]
    names = [name for name, _ in kind[1]]
    valid = list(dict.fromkeys([*map(Atom, names), *names, *(stored for _, stored in kind[1])]))
    problem = f"Value `{inspect(value)}` is not a valid enum for `{kind[3]}`."
    raise failure("Ecto.ChangeError", message=f"{problem} Valid enums are `{inspect(valid)}`")


def _load_enum(kind: Term, value: Term) -> Term:
    member = _member(kind, value)
    if kind[3:]:
        require(member is not INVALID, f"{kind[3]}.load/1")
    return member


def _cast_enum(kind: Term, value: Term) -> Term:
    if kind[3:]:
        return member[0] if (member := _library_member(kind, value)) else INVALID
    names = [name for name, _ in kind[1]]
    if (member := _member(kind, value)) is not INVALID:
        return member
    if isinstance(value, str | Atom) and str(value) in names:
        return Atom(str(value))
    return Invalid(((Atom.validation, Atom.inclusion), (Atom.enum, sorted(names))))


def cast(kind: Term, value: Term) -> Term:
    """A value from outside as one of the type, or an `Invalid`."""
    if isinstance(kind, str):
        return None if value is None else _cast_primitive(kind, value)
    if embed := embed_of(kind):
        items = ([] if value is None else value) if embed.is_many else [value]
        is_held = isinstance(items, list) and all(struct_name(one) == embed.schema for one in items)
        return (
            items if embed.is_many and is_held else value if is_held or value is None else INVALID
        )
    _need_exact(kind)
    if value is None:
        return None
    if kind[0] == "enum":
        return _cast_enum(kind, value)
    is_listed = kind[0] == "array" and struct_name(value) in _ENUMERABLES
    return _each(kind, list(iterate(value)) if is_listed else value, cast)


def _need_exact(kind: Term) -> None:
    if kind[0] == "inexact":
        raise NotPorted(kind[1])


def dump(kind: Term, value: Term) -> Term:
    """A field's value as a statement's parameter, or an `Invalid`."""
    if value is None:
        return None
    match kind:
        case "uuid" | "binary_id":
            return _unwrapped(uuids.dump(value))
        case str():
            return (
                _found(time_types.dump_clock(kind, value)) if kind in CLOCKS else _same(kind, value)
            )
        case ["map", _]:
            return _dump_embedded(kind, value)
    return _dump_compound(kind, value, dump)


def _dump_compound(kind: Term, value: Term, convert: _Convert) -> Term:
    if embed := embed_of(kind):
        return _each_embedded(embed, value, _dump_struct)
    _need_exact(kind)
    if kind[0] == "enum":
        return _dump_enum(kind, value)
    return _each(kind, value, convert)


def load(kind: Term, value: Term) -> Term:
    """A column's value as a field's, or an `Invalid`."""
    if not isinstance(kind, str):
        return (
            _load_embedded(kind, value) if kind[0] == "map" else _load_compound(kind, value, load)
        )
    if value is None:
        return None
    if kind in CLOCKS:
        return _found(time_types.load_clock(kind, value))
    match kind:
        case "uuid" | "binary_id":
            return _unwrapped(uuids.load(value))
        case "float" if is_integer(value):
            return float(value)
        case "decimal":
            return as_decimal(value)
    return _same(kind, value)


def _load_compound(kind: Term, value: Term, convert: _Convert) -> Term:
    embed = embed_of(kind)
    _need_exact(kind)
    if value is None:
        return [] if embed and embed.is_many else None
    if embed:
        return _each_embedded(embed, value, _load_struct)
    return _load_enum(kind, value) if kind[0] == "enum" else _each(kind, value, convert)


def _embeds_as_itself(kind: Term) -> bool:
    """Whether JSON is left to write it, so that it is read back by a cast."""
    match kind:
        case ["array" | "map", item]:
            return _embeds_as_itself(item)
        case ["enum", _, embeds_stored, *_]:
            return not embeds_stored
    return isinstance(kind, str)


def _dump_embedded(kind: Term, value: Term) -> Term:
    if value is None or _embeds_as_itself(kind):
        return value
    return _dump_compound(kind, value, _dump_embedded)


def _load_embedded(kind: Term, value: Term) -> Term:
    if _embeds_as_itself(kind):
        return cast(kind, value)
    return _load_compound(kind, value, _load_embedded)


def _each_embedded(embed: Embed, value: Term, convert: Callable[[str, Term], Term]) -> Term:
    if not isinstance(value, list if embed.is_many else dict):
        return INVALID
    if embed.is_many:
        return [convert(embed.schema, one) for one in value]
    return convert(embed.schema, value)


def _dump_struct(schema: str, struct: Term) -> Term:
    if struct_name(struct) != schema:
        raise argument_error(f"cannot dump embed, expected a {schema} but got: {inspect(struct)}")
    struct, dumped = complete(struct), {}
    for field in schema_named(schema).stored:
        value = struct.get(Atom(field.name))
        if isinstance(one := _dump_embedded(field.type, value), Invalid):
            raise _field_error("dump", value, field.type, field.name, schema)
        dumped[Atom(field.column or "")] = one
    return dumped


def _load_struct(schema: str, stored: Term) -> Term:
    if not isinstance(stored, dict):
        raise argument_error(f"cannot load embed, expected a map but got: {inspect(stored)}")
    values = {}
    for field in schema_named(schema).stored:
        value = stored.get(field.column, stored.get(Atom(field.column or ""), MISSING))
        if value is not MISSING:
            values[field.name] = _load_embedded(field.type, value)
            if isinstance(values[field.name], Invalid):
                raise _field_error("load", value, field.type, field.name, schema)
    return schema_named(schema).loaded(values)


def _field_error(verb: str, value: Term, kind: Term, field: str, schema: str) -> Exception:
    return argument_error(
        f"cannot {verb} `{inspect(value)}` as type {describe(kind)} "
        f"for field `{field}` in schema {schema}"
    )


def is_compared_by_value(kind: Term) -> bool:
    if isinstance(kind, str):
        return kind == "decimal" or kind in CLOCKS
    _need_exact(kind)
    return kind[0] in ("array", "map") and is_compared_by_value(kind[1])


def equal(kind: Term, left: Term, right: Term) -> bool:
    """Decimals and times are equal whatever their precision."""
    if left is None and right is None:
        return True
    if not is_compared_by_value(kind):
        return order.equal(left, right)
    if isinstance(kind, str):
        name = CLOCKS.get(kind, "Decimal")
        if struct_name(left) != name or struct_name(right) != name:
            return False
        if kind == "decimal":
            return decimals.eq(left, right, decimal_digits())
        return clock.compare(left, right, name) is Atom.eq
    shape = list if kind[0] == "array" else dict
    if not (isinstance(left, shape) and isinstance(right, shape) and len(left) == len(right)):
        return False
    if isinstance(left, list):
        return all(equal(kind[1], *pair) for pair in zip(left, right, strict=True))
    return all(name in right and equal(kind[1], left[name], right[name]) for name in left)


def describe(kind: Term) -> str:
    """The type as Ecto's messages name it."""
    match kind:
        case "uuid":
            return "Ecto.UUID"
        case str():
            return f":{kind}"
        case ["array" | "map" as outer, item]:
            return f"{{:{outer}, {describe(item)}}}"
        case ["enum", _, _, str(module)]:
            return module
        case ["enum", members, _]:
            return f"#Ecto.Enum<values: {inspect([Atom(name) for name, _ in members])}>"
    _need_exact(kind)
    return f"#Ecto.Embedded<{kind[1]}>"


def generate(kind: Term) -> Term:
    """A new value for a timestamp or a key."""
    _need_exact(kind)
    return uuids.generate() if kind == "uuid" else time_types.now(kind)
