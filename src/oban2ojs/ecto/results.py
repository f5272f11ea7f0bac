"""The types that Ecto's own functions give: those of a Repo, and those that make a changeset."""

from oban2ojs import ir
from oban2ojs.ecto.query_shapes import Shape, shape_of
from oban2ojs.ir import types as ty
from oban2ojs.ir.types import ANY, NEVER, Type
from oban2ojs.passes.inference import lattice, parts
from oban2ojs.passes.inference.database_types import CHANGESET, GIVES_A_CHANGESET
from oban2ojs.passes.inference.lattice import cases, join, optional, result_of, tuple_of, union

_ANY_ROWS = optional(ty.List(ANY))


def _record(written: Type) -> Type:
    """The struct that writing a changeset, or a struct, gives."""
    if not _has_struct(written):
        return ANY
    structs = (case for case in cases(written) if isinstance(case, ty.Struct))
    return union(_data(one) if one.name == CHANGESET else ty.Struct(one.name) for one in structs)


def _data(changeset: ty.Struct) -> Type:
    return dict(changeset.given).get("data", ANY)


def _has_struct(type: Type) -> bool:
    others = (case for case in cases(type) if not isinstance(case, ty.Struct))
    return type is not ty.NIL and set(others) <= {ty.NIL}


def of_repo(models: parts.Models, name: str, args: tuple[Type, ...]) -> Type:
    first = args[0] if args else ANY
    shape = shape_of(models, first)
    one = shape.row
    match name:
        case "all" | "all_by":
            return ty.List(one)
        case "get" | "get_by" | "one":
            return optional(one)
        case "get!" | "get_by!" | "one!":
            return one
        case "exists?":
            return ty.BOOLEAN
        case "aggregate" if args[1:2] == (ty.Named("count"),):
            return ty.INT
        case "preload" | "reload!":
            return first
        case "reload" if not isinstance(first, ty.List):
            return optional(first) if _has_struct(first) else ANY
        case "insert" | "update" | "delete" | "insert_or_update":
            return result_of(_record(first))
        case "insert!" | "update!" | "delete!" | "insert_or_update!":
            return _record(first)
        case "update_all" | "delete_all":
            return ty.Tuple((ty.INT, shape.returned if shape.select is not ANY else _ANY_ROWS))
        case "insert_all":
            return ty.Tuple((ty.INT, ty.NIL if len(args) == 2 else _ANY_ROWS))
        case "transaction" | "transact":
            return _transaction(name, first)
        case "rollback":
            return NEVER
        case "query":
            return result_of(ANY)
        case "checkout" if isinstance(first, ty.Function):
            return first.result
    return ANY


def _transaction(name: str, work: Type) -> Type:
    if isinstance(work, ty.Function):
        done = parts.element(lattice.meet(work.result, ty.tagged("ok", ANY)), 1)
        return result_of(work.result if name == "transaction" else done)
    # A Multi fails with the name of its step, the reason, and the changes so far.
    return join(result_of(ANY), ty.tagged("error", ANY, ANY, ANY))


def of_library(models: parts.Models, called: ir.Ref, args: tuple[Type, ...]) -> Type | None:
    first = args[0] if args else ANY
    match called[:2]:
        case "Ecto.Changeset", "apply_changes":
            return _record(first)
        case "Ecto.Changeset", name if GIVES_A_CHANGESET.fullmatch(name):
            data = _record(first)
            is_kept = all(_stays(models, data, *change) for change in _uncast(name, args))
            return ty.Struct(CHANGESET, (("data", data if is_kept else ANY),))
        case "Ecto", "assoc" if isinstance(first, ty.Struct) and len(args) == 2:
            return _associated(parts.fetched(models, ty.Struct(first.name), args[1]))
        case "Ecto.Changeset", "traverse_errors":
            return ty.Dict(ty.ATOM, ANY)
        case "Ecto.UUID", "generate" | "autogenerate" | "cast!" | "load!":
            return ty.TEXT
        case "Ecto.UUID", "cast" | "load":
            return join(tuple_of((ty.OK, ty.TEXT)), ty.Named("error"))
        case "Ecto.UUID", "dump!" | "bingenerate":
            return ty.BINARY
        case "Ecto.Enum", "values":
            return ty.List(ty.ATOM)
    return None


def _associated(field: Type) -> Type:
    """The query for the rows of an association."""
    loaded = (case for case in cases(field) if case not in (ty.NIL, ty.NOT_LOADED))
    row = union(case.item if isinstance(case, ty.List) else case for case in loaded)
    return Shape(row, joins=None).type if isinstance(row, ty.Struct) else ANY


def _uncast(name: str, args: tuple[Type, ...]) -> list[tuple[parts.Key, Type]]:
    """The changes that go into a changeset as they are."""
    match name, args:
        case "put_change" | "force_change", (_, key, value):
            return [(key, value)]
        case "change", (_, ty.Record() as changes):
            return parts.entries_of(changes)
        case "change", (_, ty.List(pairs)):
            return [(parts.element(one, 0), parts.element(one, 1)) for one in cases(pairs)]
    return []


def _stays(models: parts.Models, data: Type, key: parts.Key, value: Type) -> bool:
    """Ecto refuses to write a value of another type, except for a number in a decimal field."""
    is_decimal = ty.DECIMAL in cases(parts.fetched(models, data, key))
    return not is_decimal or lattice.fits(value, optional(ty.DECIMAL))
