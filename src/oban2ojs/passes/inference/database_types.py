"""The types that the library's Repo and changesets give."""

import re

from oban2ojs import ir
from oban2ojs.ir import types as ty
from oban2ojs.ir.types import ANY, NEVER, Type
from oban2ojs.passes.inference import lattice, parts, row_types
from oban2ojs.passes.inference.collection_types import Arguments
from oban2ojs.passes.inference.lattice import cases, join, optional, result_of, union

CHANGESET = "Ecto.Changeset"
GIVES_A_CHANGESET = re.compile(
    r"cast(_assoc|_embed)?|change|add_error|merge|optimistic_lock|prepare_changes|\w+_constraint"
    r"|(delete|force|put|update)_change|put_(assoc|embed)|(unsafe_)?validate_\w+"
)


def of_repo(target: ir.Ref, args: Arguments) -> Type | None:
    first = args.type(0)
    match target.name:
        case "all" | "one" | "one!" | "update_all" | "delete_all":
            row = row_types.of_statement(args.values[0])
            rows = ty.List(row) if row else ty.NIL
            results = {"all": rows, "one": optional(row or ANY), "one!": row}
            return results.get(target.name, ty.Tuple((ty.INT, rows)))
        case "insert" | "update" | "insert_or_update":
            return result_of(_written(first))
        case "insert!" | "update!" | "insert_or_update!":
            return _written(first)
        case "delete":
            return result_of(_record(first))
        case "delete!":
            return _record(first)
        case "preload" | "reload!" if _record(_one_of(first)) is not ANY:
            return first
        case "reload" if _record(first) is not ANY:
            return optional(first)
        case "insert_all":
            return ty.Tuple((ty.INT, ty.NIL if target.arity == 2 else optional(ty.List(ANY))))
        case "transaction" if not lattice.is_unknown(done := args.apply(0)):
            return result_of(done)
        case "transaction" | "transact":
            # A Multi fails with the name of its step, the reason, and the changes so far.
            return join(result_of(ANY), ty.tagged("error", ANY, ANY, ANY))
        case "rollback":
            return NEVER
        case "query":
            return result_of(ANY)
    return None


def of_changeset(target: ir.Ref, args: Arguments) -> Type | None:
    """A changeset stays an Elixir value, and carries the type of the struct that writing gives."""
    if not GIVES_A_CHANGESET.fullmatch(target.name):
        return None
    data = _written(args.type(0))
    changes = _uncast(target, args)
    # Ecto refuses to write a value of another type, except for a number in a decimal field.
    for key, value in changes:
        is_decimal = any(ty.DECIMAL in lattice.parts(one) for one in _fields(args, data, key))
        if is_decimal and not lattice.fits(value, optional(ty.DECIMAL)):
            return None
    return ty.Opaque(CHANGESET, data)


def _fields(args: Arguments, data: Type, key: parts.Key) -> list[Type]:
    """Those that the key may name."""
    models = (args.models(case.name) for case in cases(data) if isinstance(case, ty.Struct))
    fields = (one for model in models if model for one in model.fields)
    return [one.type for one in fields if not isinstance(key, ty.Named) or key.name == one.name]


def _uncast(target: ir.Ref, args: Arguments) -> list[tuple[parts.Key, Type]]:
    """The changes that go into a changeset as they are."""
    match target.name, args.type(1):
        case "put_change" | "force_change", key:
            return [(key, args.type(2))]
        case "update_change", key:
            return [(key, ANY)]
        case "change", ty.Record() as changes:
            return parts.entries_of(changes)
        case "change", ty.List(pairs):
            return [(parts.element(one, 0), parts.element(one, 1)) for one in cases(pairs)]
        case "change" | "merge" | "prepare_changes", _ if target.arity == 2:
            return [(ANY, ANY)]
    return []


def _written(type: Type) -> Type:
    return type.of if isinstance(type, ty.Opaque) and type.name == CHANGESET else _record(type)


def _record(type: Type) -> Type:
    """The structs among its cases, unless it may be something else than they or nil."""
    present = [case for case in cases(type) if case is not ty.NIL]
    structs = [one for one in present if isinstance(one, ty.Struct) and one.name != CHANGESET]
    return union(structs) if structs and len(structs) == len(present) else ANY


def _one_of(type: Type) -> Type:
    return union(case.item if isinstance(case, ty.List) else case for case in cases(type))
