"""Values that the source decides, as expressions."""

from oban2ojs import ir
from oban2ojs.elixir import values as v


def constant(value: v.Value) -> ir.Expr | None:
    """None unless it is plain data all the way down, with no struct and no secret."""
    match value:
        case v.Withheld() | v.WithheldNumber():
            return None
        case None | bool() | int() | float() | str():
            return ir.Literal(value)
        case v.Atom(name):
            return ir.Atom(name)
        case list() | tuple() if (items := _constants(value)) is not None:
            return ir.ListOf(items) if isinstance(value, list) else ir.TupleOf(items)
        case dict() if v.STRUCT not in value:
            keys, values = _constants(list(value)), _constants(list(value.values()))
            if keys is not None and values is not None:
                return ir.MapOf(tuple(zip(keys, values, strict=True)))
    return None


def _constants(values: list[v.Value] | tuple[v.Value, ...]) -> tuple[ir.Expr, ...] | None:
    found = tuple(filter(None, map(constant, values)))
    return found if len(found) == len(values) else None


def plain(value: ir.PlainType) -> ir.Expr:
    return ir.ListOf(tuple(map(plain, value))) if isinstance(value, list) else ir.Literal(value)
