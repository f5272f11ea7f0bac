"""The type of a compiled query's rows, from the shape that its statement holds."""

from oban2ojs import ir
from oban2ojs.ir import types as ty
from oban2ojs.ir.types import ANY, Type
from oban2ojs.passes.inference.lattice import optional, tuple_of, union

SCALARS: dict[str, Type] = {
    **dict.fromkeys(("id", "integer"), ty.INT),
    **dict.fromkeys(("string", "binary_id", "uuid", "Ecto.UUID"), ty.TEXT),
    **dict.fromkeys(("time", "time_usec"), ty.TIME),
    **dict.fromkeys(("naive_datetime", "naive_datetime_usec"), ty.NAIVE_DATETIME),
    **dict.fromkeys(("utc_datetime", "utc_datetime_usec"), ty.UTC_DATETIME),
    "binary": ty.BINARY,
    "boolean": ty.BOOLEAN,
    "date": ty.DATE,
    "decimal": ty.DECIMAL,
    "float": ty.FLOAT,
}


def of_statement(statement: ir.Expr) -> Type | None:
    """None if it gives no rows."""
    match statement:
        case ir.Constant():
            return of_statement(statement.value)
        case ir.LibraryCall(_, (_, _)):
            return None
        case ir.LibraryCall(_, (ir.Literal(str(sql)), _, shape)):
            return ty.INT if sql.startswith("SELECT count(*)\n") else _of_shape(shape)
    return ANY


def _of_shape(shape: ir.Expr) -> Type:
    match shape:
        case ir.Literal(str()):
            return optional(_of_type(shape))
        case ir.ListOf((ir.Literal(kind), *rest)):
            match kind, rest:
                case "struct", [ir.Literal(str(schema)), *_]:
                    return ty.Struct(schema)
                case "optional", [inner]:
                    return optional(_of_shape(inner))
                case ("joined", [inner, _]) | ("columns", [_, inner]):
                    return _of_shape(inner)
                case "tuple", _ if not any(isinstance(one, ir.Atom) for one in rest):
                    return tuple_of(map(_of_shape, rest))
                case "pairs", _:
                    return _of_pairs(rest[::2], rest[1::2])
                case "array" | "enum", _:
                    return optional(_of_type(shape))
    return ANY


def _of_pairs(keys: list[ir.Expr], shapes: list[ir.Expr]) -> Type:
    names = [key.name for key in keys if isinstance(key, ir.Atom) and key.name != "__struct__"]
    if len(names) < len(keys):
        return ANY
    return ty.Record(tuple(sorted(dict(zip(names, map(_of_shape, shapes), strict=True)).items())))


def _of_type(type: ir.Expr) -> Type:
    match type:
        case ir.Literal(str(name)):
            return SCALARS.get(name, ANY)
        case ir.ListOf((ir.Literal("array"), item)):
            return ty.List(optional(_of_type(item)))
        case ir.ListOf((ir.Literal("enum"), ir.ListOf(members), _)):
            names = (one.items[0] for one in members if isinstance(one, ir.ListOf))
            return union(ty.Named(str(one.value)) for one in names if isinstance(one, ir.Literal))
    return ANY
