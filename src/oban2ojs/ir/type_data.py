"""Types as JSON, for the manifest and for the generated library's checks."""

from typing import Any

from oban2ojs.ir import types as ty
from oban2ojs.model.source import Json


def encode(type: ty.Type) -> Json:
    """A basic type is its name. Any other is a list that starts with its kind."""
    match type:
        case ty.Basic():
            return type.value
        case ty.Named(name):
            return ["atom", name]
        case ty.List(item):
            return ["list", encode(item)]
        case ty.Tuple(items):
            return ["tuple", *map(encode, items)]
        case ty.Record(fields, by_strings):
            return ["object" if by_strings else "record", {k: encode(v) for k, v in fields}]
        case ty.Dict(key, value):
            return ["dict", encode(key), encode(value)]
        case ty.Args(fields, required):
            return ["args", {k: encode(v) for k, v in fields}, [*sorted(required)]]
        case ty.Struct(name):
            return ["struct", name]
        case ty.Function(params, result):
            return ["function", [*map(encode, params)], encode(result)]
        case ty.Job(args):
            return ["job", encode(args)]
        case ty.Opaque():
            return ty.ANY.value
    return ["union", *map(encode, ty.members(type))]


def decode(data: Any) -> ty.Type:
    """Raises ValueError for anything that `encode` does not give."""
    match data:
        case str():
            return ty.Basic(data)
        case ["atom", str(name)]:
            return ty.Named(name)
        case ["list", item]:
            return ty.List(decode(item))
        case ["tuple", *items]:
            return ty.Tuple(tuple(map(decode, items)))
        case ["object" | "record" as kind, dict(fields)]:
            return ty.Record(_fields(fields), kind == "object")
        case ["dict", key, value]:
            return ty.Dict(decode(key), decode(value))
        case ["args", dict(fields), list(required)]:
            return ty.Args(_fields(fields), frozenset(required))
        case ["struct", str(name)]:
            return ty.Struct(name)
        case ["function", list(params), result]:
            return ty.Function(tuple(map(decode, params)), decode(result))
        case ["job", args]:
            return ty.Job(decode(args))
        case ["union", *members]:
            return ty.Union(frozenset(map(decode, members)))
    raise ValueError(f"no type is written {data!r}")


def _fields(fields: dict[str, Any]) -> tuple[tuple[str, ty.Type], ...]:
    return tuple((name, decode(one)) for name, one in fields.items())
