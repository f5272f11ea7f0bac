"""The options `on_conflict` and `conflict_target`."""

from typing import NamedTuple

from ..ex.errors import argument_error, failure, require
from ..ex.guards import is_keyword
from ..ex.inspection import inspect
from ..ex.values import Atom, Term
from .queries import Statement, bound
from .record_sql import (
    Options,
    Parameters,
    column_of,
    listed,
    pinned,
    quoted,
    refuse_query,
    stored_field,
)
from .schemas import Schema, ecto_version

_OWN_ALIAS = "t0"
_OPERATIONS = {
    Atom.set: "{value}",
    Atom.inc: "{column} + {value}",
    Atom.push: "array_append({column}, {value})",
    Atom.pull: "array_remove({column}, {value})",
}


class Conflict(NamedTuple):
    alias: str  # follows the table's name
    clause: str
    params: Parameters  # the statement's first, to which the rows' values are added


def conflict_of(schema: Schema | None, source: Term, options: Options) -> Conflict:
    action = options.get(Atom.on_conflict, Atom("raise"))
    target = _target(schema, options.get(Atom.conflict_target))
    alias, params = "", Parameters()
    refuse_query(action)
    match action:
        case Atom("raise") if target:
            raise argument_error(":conflict_target option is forbidden when :on_conflict is :raise")
        case Atom("raise"):
            return Conflict("", "", params)
        case Atom.nothing:
            return Conflict("", f" ON CONFLICT {_target_sql(target)}DO NOTHING", params)
        case tuple((Atom.replace, list(names))):
            update = _replacing(_named_columns(schema, names))
        case Atom.replace_all:
            update = _replacing(_all_columns(schema, Atom.replace_all, [], target))
        case tuple((Atom.replace_all_except, list(names))):
            update = _replacing(_all_columns(schema, action[0], names, target))
        case list([_, *_]):
            alias, update = _OWN_ALIAS, _updating(schema, action, params)
        case tuple((table, owner, str(alias), Statement() as query, list(values))):
            if (table, owner) != (source, schema and schema.module):
                raise argument_error(
                    "cannot run on_conflict: query because the query has a different "
                    "{source, schema} pair than the original struct/changeset/query"
                )
            update, params = bound(query, values)
        case _:
            raise argument_error(f"unknown value for :on_conflict, got: {inspect(action)}")
    if not target:
        raise argument_error("the :conflict_target option is required on upserts by PostgreSQL")
    clause = f" ON CONFLICT {_target_sql(target)}DO {update}"
    return Conflict(alias and f" AS {alias}", clause, params)


def _target(schema: Schema | None, given: Term) -> Term:
    """The columns, or `{:unsafe_fragment, sql}`."""
    match given:
        case tuple((Atom.unsafe_fragment, str())):
            return given
        case None:
            return []
    return [_target_column(schema, one) for one in (given if isinstance(given, list) else [given])]


def _target_column(schema: Schema | None, name: Term) -> Term:
    if schema is None or not isinstance(name, Atom):
        return name
    if field := stored_field(schema, name):
        return Atom(str(field.column))
    raise argument_error(f"unknown field `{inspect(name)}` in conflict_target")


def _target_sql(target: Term) -> str:
    if isinstance(target, tuple):
        return f"{target[1]} "
    return f"({listed(target)}) " if target else ""


def _named_columns(schema: Schema | None, names: list[Term]) -> list[Term]:
    if not names:
        raise argument_error(
            ":on_conflict option with `{:replace, fields}` requires a non-empty list of fields"
        )
    if schema is None:
        return names
    columns = []
    for name in names:
        field = stored_field(schema, name)
        if not field or field.writable != "always":
            raise argument_error(
                f"cannot replace non-updatable field `{inspect(name)}` in :on_conflict option"
            )
        columns.append(field.column)
    return columns


def _all_columns(schema: Schema | None, form: Atom, kept: list[Term], target: Term) -> list[Term]:
    if schema is None:
        raise argument_error(f"cannot use {inspect(form)} on operations without a schema")
    if isinstance(target, list) and ecto_version() >= (3, 12 if form is Atom.replace_all else 13):
        kept = [*kept, *target]
    fields = (field for field in schema.stored if field.writable == "always")
    if columns := [field.column for field in fields if Atom(field.name) not in kept]:
        return columns
    raise argument_error("empty list of fields to update, use the `:replace` option instead")


def _replacing(columns: list[Term]) -> str:
    return "UPDATE SET " + ", ".join(f"{one} = EXCLUDED.{one}" for one in map(quoted, columns))


def _updating(schema: Schema | None, operations: list[Term], params: Parameters) -> str:
    assignments = []
    for operation, changes in operations:
        if not is_keyword(changes):
            raise argument_error(f"malformed {inspect(operation)} in update `{inspect(changes)}`")
        for name, value in changes:
            column, kind = column_of(schema, str(name))
            if operation in (Atom.push, Atom.pull) and schema:
                require(kind[0] == "array")
                kind = kind[1]
            sql = _OPERATIONS[operation].format(
                column=f"{_OWN_ALIAS}.{column}", value=params.add(pinned(kind, value))
            )
            assignments.append(f"{column} = {sql}")
    _check_updates(schema, [name for _, changes in operations for name, _ in changes])
    return f"UPDATE SET {', '.join(assignments)}"


def _check_updates(schema: Schema | None, names: list[Atom]) -> None:
    if not names:
        message = "`update_all` requires at least one field to be updated"
        raise failure("Ecto.QueryError", message=message)
    for name in names:
        if names.count(name) > 1:
            raise failure("Ecto.QueryError", message=f"duplicate field `{name}` for `update_all`")
        if schema and schema.fields[str(name)].writable != "always":
            message = f"cannot update non-updatable field `{inspect(name)}`"
            raise failure("Ecto.QueryError", message=message)
