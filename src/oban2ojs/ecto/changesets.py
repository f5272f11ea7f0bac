"""Calls of Ecto.Changeset: which of them the project's library answers exactly."""

from collections.abc import Iterator, Sequence

from oban2ojs import ir
from oban2ojs.ecto.host import Host, Inexact, OutOfSight
from oban2ojs.ecto.tables import Tables
from oban2ojs.model import terms as t
from oban2ojs.stdlib import library
from oban2ojs.stdlib.changeset_entries import CHANGESET

MODULE = "Ecto.Changeset"
_SERVED = {name.partition("/")[0] for entries in CHANGESET.values() for name in entries}
# The rest are named too, so that an import of one is refused as Ecto's.
NAMES = frozenset({
    *_SERVED, "constraints", "empty_values", "reorder_assoc", "traverse_validations",
    "unsafe_validate_unique", "validations",
})  # fmt: skip
# These take all that they need from the changeset, whoever made it and whatever its schema.
SELF_CONTAINED = frozenset({
    "add_error", "apply_action", "apply_action!", "apply_changes", "check_constraint",
    "delete_change", "fetch_change", "fetch_change!", "fetch_field", "fetch_field!",
    "field_missing?", "force_change", "get_change", "get_field", "merge", "prepare_changes",
    "traverse_errors", "validate_acceptance", "validate_change", "validate_confirmation",
    "validate_format", "validate_length", "validate_number", "validate_required",
})  # fmt: skip
# Casts, validations and constraints gave other answers before this version.
_OLDEST = (3, 11)
_IN_ANY_VERSION = frozenset({
    "add_error", "change", "delete_change", "fetch_change", "fetch_change!", "force_change",
    "get_change", "put_change", "traverse_errors", "update_change",
})  # fmt: skip
_CASTS_RELATION = ("cast_assoc", "cast_embed")
# These compare or convert the value of the field that they name, as its type says.
_TYPED = (
    *_CASTS_RELATION, "changed?", "get_assoc", "get_embed", "put_assoc", "put_change", "put_embed",
    "update_change", "validate_exclusion", "validate_inclusion", "validate_subset",
)  # fmt: skip


def call(host: Host, tables: Tables, name: str, args: Sequence[ir.Expr]) -> ir.Expr:
    args = list(args)
    if name in _CASTS_RELATION and len(args) == 2:
        args.append(ir.ListOf(()))
    ref = ir.Ref(MODULE, name, len(args))
    entry = library.find(*ref)
    if entry is None:
        raise Inexact(f"a call of {ref}")
    if tables.version < _OLDEST and name not in _IN_ANY_VERSION:
        raise Inexact(f"`{name}` of Ecto {'.'.join(map(str, tables.version))}")
    position = entry.position("options")
    options = _options(args[position], name) if position and position < len(args) else {}
    for option in options:
        if position and (option not in entry.parameters[position].names or option == "default_of"):
            raise Inexact(f"the option `{option}` of `{name}`")
    if "empty_values" in options and not _is_constant(options["empty_values"]):
        raise OutOfSight("`empty_values` that are not constants")
    if isinstance(args[0], ir.TupleOf):
        _check_schemaless(args[0])
    if isinstance(options.get("with"), ir.TupleOf):
        raise Inexact(f"a module and a function's name as the `with` of `{name}`")
    if name in _CASTS_RELATION and "with" not in options:
        options |= _usual_function(host, tables, args[1])
        args[2] = ir.ListOf(tuple(ir.TupleOf((ir.Atom(key), one)) for key, one in options.items()))
    return ir.LibraryCall(
        ref, tuple(args), ir.Kind.BOOLEAN if entry.result == "bool" else ir.Kind.ANY
    )


def _plain(value: ir.Expr) -> ir.Expr:
    return _plain(value.value) if isinstance(value, ir.Constant) else value


def _pairs(value: ir.Expr) -> list[tuple[str, ir.Expr]] | None:
    """The entries of a keyword list or a map, if all its keys are in sight."""
    match _plain(value):
        case ir.MapOf(entries, None):
            items: Sequence[tuple[ir.Expr, ...]] = entries
        case ir.ListOf(listed, None):
            items = [one.items if isinstance(one, ir.TupleOf) else () for one in listed]
        case _:
            return None
    pairs = [
        (one[0].name, one[1]) for one in items if len(one) == 2 and isinstance(one[0], ir.Atom)
    ]
    return pairs if len(pairs) == len(items) else None


def _options(value: ir.Expr, name: str) -> dict[str, ir.Expr]:
    pairs = _pairs(value) if isinstance(_plain(value), ir.ListOf) else None
    if pairs is None:
        raise OutOfSight(f"options of `{name}` that the source does not show")
    return dict(reversed(pairs))


def _is_constant(value: ir.Expr) -> bool:
    match _plain(value):
        case ir.ListOf(items, None):
            return all(map(_is_constant, items))
        case ir.Literal() | ir.Atom() | ir.MapOf((), None):
            return True
    return False


def _check_schemaless(given: ir.TupleOf) -> None:
    """`{data, types}`"""
    data, types = _plain(given.items[0]), _pairs(given.items[-1])
    if isinstance(data, ir.MapOf) and data.struct:
        raise Inexact("a changeset of a struct with types of its own")
    if types is None or not isinstance(data, ir.MapOf):
        raise OutOfSight("a changeset whose types the source does not show")
    for name, type in types:
        if not _is_primitive(type):
            raise Inexact(f"the type of `{name}` in a changeset without a schema")


def _is_primitive(type: ir.Expr) -> bool:
    match _plain(type):
        case ir.Atom(name):
            return name == "Elixir.Ecto.UUID" or (name in ir.PRIMITIVE_TYPES and name != "uuid")
        case ir.TupleOf((ir.Atom("array" | "map"), item)):
            return _is_primitive(item)
    return False


def _usual_function(host: Host, tables: Tables, field: ir.Expr) -> dict[str, ir.Expr]:
    """The related schema's `changeset/2`, if the changeset is of the module that this code is in.

    `default_of` records that guess, which `needed` checks.
    """
    owner = host.scope.module
    if not isinstance(field, ir.Atom):
        raise OutOfSight("a relation whose name the source does not show")
    target = related(tables, owner, field.name) if owner and tables.is_schema(owner) else None
    module = host.index.module(target) if target else None
    if module is None or module.function("changeset", 2) is None:
        raise Inexact(f"a cast of `{field.name}` without `with`")
    named = t.Atom(f"Elixir.{module.name}", at=module.at)
    function = host.evaluate(t.FunctionRef(named, "changeset", 2, at=module.at))
    return {"with": function, "default_of": ir.Atom(f"Elixir.{module.name}")}


def related(tables: Tables, schema: str, name: str) -> str | None:
    """The schema of an embed or an association."""
    table = tables.table(schema)
    if (field := table.field(name)) and isinstance(field.type, ir.EmbedType):
        return field.type.schema
    return (tables.association(schema, name).related or None) if table.association(name) else None


def needed(tables: Tables, call: ir.LibraryCall, schemas: set[str]) -> set[str]:
    """For a function that is not `SELF_CONTAINED`, if its changeset may be of these schemas."""
    met = map(tables.table, sorted(schemas))
    return {name for table in met for name in _needed(tables, call, table)}


def _needed(tables: Tables, call: ir.LibraryCall, table: ir.Table) -> Iterator[str]:
    function, args = call.target.name, call.args
    yield table.name
    if function in ("assoc_constraint", "no_assoc_constraint"):
        for name in _names(args[1:2]) or [one.name for one in table.associations]:
            target = related(tables, table.name, name)
            if target and function == "no_assoc_constraint":
                yield tables.table(target).name
    for name, value in _touched(call, table):
        yield from _of_field(tables, table, name, value)
        if function in _CASTS_RELATION:
            guessed = _options(args[2], function).get("default_of")
            if (
                isinstance(guessed, ir.Atom)
                and guessed.name != f"Elixir.{related(tables, table.name, name)}"
            ):
                raise Inexact(f"a cast of `{name}` without `with`")


def _names(values: Sequence[ir.Expr]) -> list[str] | None:
    names = [one.name for one in map(_plain, values) if isinstance(one, ir.Atom)]
    return names if len(names) == len(values) else None


def _touched(call: ir.LibraryCall, table: ir.Table) -> list[tuple[str, ir.Expr | None]]:
    """The fields whose types the call uses, each with the value that it is given, if any.

    Where the source does not show which they are, they may be any.
    """
    function, args = call.target.name, call.args
    every = [one.name for one in table.fields] + [one.name for one in table.associations]
    match function, args:
        case "change", (_, changes):
            pairs = _pairs(changes)
            return [*pairs] if pairs is not None else [(name, changes) for name in every]
        case "cast", (_, _, permitted, *_):
            listed = _plain(permitted)
            names = (
                _names(listed.items) if isinstance(listed, ir.ListOf) and not listed.tail else None
            )
            plain = [one.name for one in table.fields if not isinstance(one.type, ir.EmbedType)]
            return [(name, None) for name in (plain if names is None else names)]
        case _, (_, field, *rest) if function in _TYPED:
            value = rest[0] if function.startswith(("put_", "update_")) else None
            return [(name, value) for name in _names([field]) or every]
    return []


def _of_field(
    tables: Tables,
    table: ir.Table,
    name: str,
    value: ir.Expr | None,
    seen: frozenset[str] = frozenset(),
) -> Iterator[str]:
    field, target = table.field(name), related(tables, table.name, name)
    if target is None:
        yield from tables.exact(field.type) if field else ()
        return
    inner = tables.table(target)
    yield target
    for key in inner.primary_key:
        tables.exact(key.type)
    if value is None or target in seen or _holds_no_map(value):
        return
    # A map or a keyword list becomes changes to the related struct.
    for one in inner.fields:
        yield from _of_field(tables, inner, one.name, value, seen | {target})


def _holds_no_map(value: ir.Expr) -> bool:
    match _plain(value):
        case ir.ListOf(items, None):
            return all(map(_holds_no_map, items))
        case ir.Literal() | ir.MapOf(_, str()) | ir.LibraryCall(ir.Ref("Ecto.Changeset")):
            return True
    return False
