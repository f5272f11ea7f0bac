"""Types as a signature states them: wider than what today's callers happen to give and get."""

from functools import lru_cache

from oban2ojs.ir import types as ty
from oban2ojs.ir.types import ANY, NEVER, Type
from oban2ojs.passes.inference import parts
from oban2ojs.passes.inference.database_types import CHANGESET
from oban2ojs.passes.inference.lattice import cases, certain, join, mapped, union
from oban2ojs.passes.inference.lattice import parts as parts_of

EXPECTED = ""  # the name of an Opaque that holds what a value is expected to be
_NO_DATA = ("Ecto.Query",)  # A written port builds a query in its own way.


@lru_cache(maxsize=4096)
def general(type: Type, unknown: Type = ANY) -> Type:
    """`[]` may be any list, `%{}` any map, and `true` either boolean."""
    match type:
        case ty.TRUE | ty.FALSE:
            return ty.BOOLEAN
        case ty.Struct() | ty.Opaque():
            return type
        case ty.Record(()):
            return ty.Dict(ANY, ANY)
        case ty.List(item) if item == NEVER:
            return ty.List(unknown)
        case ty.Function(params, result):
            return ty.Function(tuple(ANY for _ in params), result)
    return mapped(type, lambda one: general(one, unknown)) if type != NEVER else unknown


def of_parameter(type: Type) -> Type:
    return ANY if type is ty.NIL else general(type)


def of_producer(given: Type) -> Type:
    """Its next callers are in Python or Go, and should not have to copy the shape of a map."""
    is_loose = any(isinstance(one, (*parts.MAPS, ty.Named, ty.Function)) for one in parts_of(given))
    return ANY if is_loose else common(of_parameter(certain(given)))


def of_result(type: Type) -> Type:
    """A written port may fail for reasons of its own, and only data can be checked."""
    return union(
        ty.tagged("error", ANY) if _is_error(case) else _checkable(case)
        for case in cases(general(type))
    )


def _is_error(case: Type) -> bool:
    return isinstance(case, ty.Tuple) and case.tag == "error" and len(case.items) == 2


def _checkable(type: Type) -> Type:
    match type:
        case ty.Function() | ty.Job():
            return ANY
        case ty.Opaque(name) if name in (*parts.COLLECTIONS, CHANGESET):
            return ANY
        case ty.Opaque():
            return type
        case ty.Args():
            return ty.Dict(ty.TEXT, ty.JSON)
        case ty.Struct(name) if name in _NO_DATA:
            return ty.Opaque(EXPECTED, type)
        case ty.Struct(name, given):
            # Nothing checks these, so they may only say what a later call is expected to give.
            return ty.Struct(name, tuple((k, ty.Opaque(EXPECTED, one)) for k, one in given))
    return mapped(type, _checkable)


def as_expected(type: Type) -> Type:
    """What a value is in Elixir, where no written port has had a hand in it."""
    if isinstance(type, ty.Opaque) and type.name == EXPECTED:
        return type.of
    return mapped(type, as_expected)


def with_errors(type: Type) -> Type:
    """What can succeed with `:ok` can fail with `{:error, reason}`."""
    tags = (
        case.tag if isinstance(case, ty.Tuple) else case == ty.OK and "ok" for case in cases(type)
    )
    return join(type, ty.tagged("error", ANY)) if "ok" in tags else type


def common(type: Type) -> Type:
    """For a port that gives one struct here and another there: unknown where they differ."""
    structs = [one for one in cases(type) if isinstance(one, ty.Struct) and one != ty.NOT_LOADED]
    return ANY if len(structs) > 1 else mapped(type, common)
