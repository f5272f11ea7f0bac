"""The types that Ecto's own functions give: those of a Repo, and those that make a changeset."""

from oban2ojs import ir
from oban2ojs.ir import types as ty
from oban2ojs.ir.types import ANY, NEVER, Type
from oban2ojs.passes.inference import lattice, parts
from oban2ojs.passes.inference.lattice import cases, join, optional, tuple_of, union
from oban2ojs.passes.inference.library_types import result_of
from oban2ojs.passes.inference.signatures import EXPECTED

QUERY, CHANGESET = "Ecto.Query", "Ecto.Changeset"
# Those of Ecto.Changeset that give no changeset.
_READ_A_CHANGESET = (
    "apply_", "changed?", "constraints", "empty_values", "fetch_", "field_missing?", "get_",
    "traverse_", "validations",
)  # fmt: skip


def query(source: Type, selected: Type = NEVER) -> Type:
    """`source` is a row of the table that it starts from. With no `select`, that is its result."""
    return ty.Opaque(QUERY, ty.Tuple((source, selected)))


def source_and_selection(models: parts.Models, queryable: Type) -> tuple[Type, Type]:
    match queryable:
        case ty.Named(name) if models(module := name.removeprefix("Elixir.")):
            return ty.Struct(module), NEVER
        case ty.Opaque("Ecto.Query", ty.Tuple((source, selected))):
            return source, selected
    return ANY, ANY


def row(models: parts.Models, queryable: Type) -> Type:
    source, selected = source_and_selection(models, queryable)
    return source if selected == NEVER else selected


def _record(written: Type) -> Type:
    """The struct that writing a changeset, or a struct, gives."""
    if not _has_struct(written):
        return ANY
    structs = (case for case in cases(written) if isinstance(case, ty.Struct))
    return union(_data(one) if one.name == CHANGESET else ty.Struct(one.name) for one in structs)


def _data(changeset: ty.Struct) -> Type:
    data = dict(changeset.given).get("data", ANY)
    return data.of if isinstance(data, ty.Opaque) and data.name == EXPECTED else data


def _has_struct(type: Type) -> bool:
    others = (case for case in cases(type) if not isinstance(case, ty.Struct))
    return type is not ty.NIL and set(others) <= {ty.NIL}


def of_repo(models: parts.Models, name: str, args: tuple[Type, ...]) -> Type:
    first = args[0] if args else ANY
    one = row(models, first)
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
            selected = source_and_selection(models, first)[1]
            return ty.Tuple((ty.INT, ty.NIL if selected == NEVER else optional(ty.List(selected))))
        case "insert_all":
            return ty.Tuple((ty.INT, optional(ty.List(ANY))))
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


def of_library(called: ir.Ref, args: tuple[Type, ...]) -> Type | None:
    first = args[0] if args else ANY
    match called[:2]:
        case "Ecto.Changeset", "apply_changes":
            return _record(first)
        case "Ecto.Changeset", name if not name.startswith(_READ_A_CHANGESET):
            return ty.Struct(CHANGESET, (("data", _record(first)),))
        case "Ecto.UUID", "generate" | "autogenerate" | "cast!" | "load!":
            return ty.TEXT
        case "Ecto.UUID", "cast" | "load":
            return join(tuple_of((ty.OK, ty.TEXT)), ty.Named("error"))
        case "Ecto.UUID", "dump!" | "bingenerate":
            return ty.BINARY
        case "Ecto.Enum", "values":
            return ty.List(ty.ATOM)
    return None
