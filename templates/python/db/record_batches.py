"""`Repo.insert_all`."""

from ..ex import uuids
from ..ex.enumerable import iterate
from ..ex.errors import argument_error, failure, require
from ..ex.guards import is_pair, truthy
from ..ex.inspection import inspect
from ..ex.values import Atom, Term, key
from .record_conflicts import conflict_of
from .record_sql import (
    Options,
    Parameters,
    dumped,
    listed,
    needed_field,
    options_of,
    qualified,
    refuse_query,
    returned_names,
    returning,
    run,
    stored_field,
    struct_of,
)
from .schemas import Schema, schema_named


def insert_all(target: Term, entries: Term, keywords: Term = ()) -> Term:
    source, schema = _table(target)
    options = options_of(keywords)
    if entries == []:
        return 0, [] if truthy(options.get(Atom.returning)) else None
    refuse_query(entries)
    if not isinstance(entries, list):
        raise argument_error(f"expected a list of rows or a query, but got {inspect(entries)}")
    prefix = options.get(Atom.prefix, schema and schema.prefix)
    names = returned_names(schema, options)
    fields = [needed_field(schema, name) for name in names] if schema else []
    conflict = conflict_of(schema, source, options)
    batch = _Batch(schema, conflict.params, options)
    rows = [batch.row(entry) for entry in entries]
    sql = (
        f"INSERT INTO {qualified(prefix, source)}{conflict.alias}{values_sql(rows)}"
        f"{conflict.clause}{returning([field.column for field in fields] or names)}"
    )
    result = run(sql, conflict.params, options)
    if not names:
        return result.count, None
    if not schema:
        return result.count, [dict(zip(names, row, strict=True)) for row in result.rows]
    return result.count, [struct_of(schema, fields, row, source, prefix) for row in result.rows]


def values_sql(rows: list[dict[Term, str]]) -> str:
    """Each row has the parameters for its columns, and gets the default for the others."""
    header = list(dict.fromkeys(column for row in rows for column in row))
    cells = (", ".join(row.get(column, "DEFAULT") for column in header) for row in rows)
    values = ", ".join(f"({row or 'DEFAULT'})" for row in cells)
    return f" ({listed(header)}) VALUES {values}" if header else f" VALUES {values}"


def _table(target: Term) -> tuple[Term, Schema | None]:
    match target:
        case str():
            return target, None
        case tuple((source, Atom() as name)):
            return source, schema_named(name)
    schema = schema_named(str(target))
    return schema.source, schema


class _Batch:
    def __init__(self, schema: Schema | None, params: Parameters, options: Options) -> None:
        self._schema, self._params = schema, params
        self._placeholders = options.get(Atom.placeholders, {})
        self._placed: dict[Term, tuple[Term, str]] = {}  # each one's type and parameter

    def row(self, entry: Term) -> dict[Term, str]:
        row: dict[Term, str] = {}
        for pair in iterate(entry):
            require(is_pair(pair))
            name, value = pair
            column, kind = self._column(name)
            refuse_query(value)
            match value:
                case _ if column in row:
                    self._dumped(name, value)
                case tuple((Atom.placeholder, placeholder)):
                    row[column] = self._placeholder(placeholder, name, kind)
                case _:
                    row[column] = self._params.add(self._dumped(name, value))
        if self._schema and self._schema.autogenerate_id:
            field = self._schema.fields[self._schema.autogenerate_id]
            if field.type == "binary_id" and field.column not in row:
                row[field.column] = self._params.add(uuids.bingenerate())
        return row

    def _column(self, name: Term) -> tuple[Term, Term]:
        if not self._schema:
            return key(name), "any"
        field = stored_field(self._schema, name)
        if not field or field.writable == "never":
            raise argument_error(
                f"unknown field `{inspect(name)}` in schema {self._schema.name} given to insert_all"
            )
        return field.column, field.type

    def _dumped(self, name: Term, value: Term) -> Term:
        if not self._schema:
            return value
        return dumped("insert_all", self._schema, self._schema.fields[str(name)], value)

    def _placeholder(self, placeholder: Term, name: Term, kind: Term) -> str:
        held = key(placeholder)
        if held not in self._placed:
            if held not in self._placeholders:
                message = f"placeholder key {inspect(placeholder)} not found"
                raise failure("KeyError", key=None, term=None, message=message)
            value = self._dumped(name, self._placeholders[held])
            self._placed[held] = kind, self._params.add(value)
        first_kind, parameter = self._placed[held]
        if first_kind != kind:
            raise argument_error("a placeholder key can only be used with columns of the same type")
        return parameter
