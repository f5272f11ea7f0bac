"""The pieces of the statements that are put together from a schema as a job runs."""

import re
from collections.abc import Iterable
from typing import TypeAlias

from ..ex.errors import NotPorted, argument_error, failure, key_error
from ..ex.inspection import inspect
from ..ex.values import Atom, Term, struct_name
from .connection import execute
from .link import Result
from .schemas import Association, Field, Schema, schema_named
from .types import Invalid, cast, describe, dump, load

Options: TypeAlias = dict[Term, Term]


class Parameters(list[Term]):
    def add(self, value: Term) -> str:
        self.append(value)
        return f"${len(self)}"


def options_of(keywords: Term) -> Options:
    return dict(reversed(keywords))


def run(sql: str, params: Parameters, options: Options, *, writes: bool = True) -> Result:
    savepoint = options.get(Atom.mode) is Atom.savepoint
    timeout = options.get(Atom.timeout)
    return execute(sql, params, writes=writes, timeout=timeout, savepoint=savepoint)


def quoted(name: Term) -> str:
    if not isinstance(name, str | Atom) or '"' in str(name):
        raise argument_error(f"bad literal/field/index/table name {inspect(name)}")
    return f'"{name}"'


def listed(names: Iterable[Term]) -> str:
    return ", ".join(map(quoted, names))


def qualified(prefix: Term, table: Term) -> str:
    return quoted(table) if prefix is None else f"{quoted(prefix)}.{quoted(table)}"


def stored_field(schema: Schema, name: Term) -> Field | None:
    field = schema.fields.get(str(name)) if isinstance(name, Atom) else None
    return field if field and field.column else None


def needed_field(schema: Schema, name: Term) -> Field:
    if field := stored_field(schema, name):
        return field
    raise key_error(name, None)


def returned_names(schema: Schema | None, options: Options) -> list[Term]:
    match options.get(Atom.returning, False):
        case False:
            return []
        case True if schema:
            return [Atom(field.name) for field in schema.stored]
        case True:
            raise argument_error(":returning option can only be set to true if a schema is given")
        case list([]):
            raise argument_error(
                ":returning expects at least one field to be given, got an empty list"
            )
        case list(names):
            return names
        case other:
            raise failure("CaseClauseError", term=other)


def returning(columns: list[Term]) -> str:
    return f" RETURNING {listed(columns)}" if columns else ""


def dumped(action: str, schema: Schema, field: Field, value: Term) -> Term:
    """A value that is written as it is, with no cast."""
    if isinstance(result := dump(field.type, value), Invalid):
        message = (
            f"value `{inspect(value)}` for `{schema.name}.{field.name}` in `{action}` "
            f"does not match type {describe(field.type)}"
        )
        raise failure("Ecto.ChangeError", message=message)
    return result


def pinned(kind: Term, value: Term) -> Term:
    """A value that Ecto puts in a query, and so casts first."""
    refuse_query(value)
    result = cast(kind, value)
    if isinstance(result, Invalid) or isinstance(result := dump(kind, result), Invalid):
        message = f"value `{inspect(value)}` cannot be cast to type {describe(kind)}"
        raise failure("Ecto.Query.CastError", message=message, value=value, type=None)
    return result


def refuse_query(value: Term) -> None:
    if struct_name(value).startswith("Ecto.Query"):
        raise NotPorted("a query that was built outside the translated code")


def field_value(schema: Schema, field: Field, value: Term) -> Term:
    if isinstance(result := load(field.type, value), Invalid):
        raise argument_error(
            f"cannot load `{inspect(value)}` as type {describe(field.type)} "
            f"for field `{field.name}` in schema {schema.name}"
        )
    return result


def struct_of(
    schema: Schema, fields: list[Field], row: list[Term], source: Term, prefix: Term
) -> Term:
    pairs = zip(fields, row, strict=True)
    values = {field.name: field_value(schema, field, value) for field, value in pairs}
    return schema.loaded(values, source, prefix)


def column_of(schema: Schema | None, name: str) -> tuple[str, Term]:
    """The quoted column of a field, and its type. A bare table has only columns."""
    if schema is None:
        return quoted(name), "any"
    if field := stored_field(schema, Atom(name)):
        return quoted(field.column), field.type
    message = f"field `{name}` does not exist in schema {schema.name}"
    raise failure("Ecto.QueryError", message=message)


def join_table(association: Association, prefix: Term) -> tuple[Schema | None, str]:
    """What a `many_to_many` joins through: its schema if it has one, and its table."""
    if not association.join_schema:
        return None, qualified(prefix, association.join_table)
    schema = schema_named(association.join_schema)
    return schema, qualified(schema.prefix or prefix, schema.source)


def narrowed(
    condition: str,
    where: list[tuple[str, Term]],
    schema: Schema | None,
    alias: str,
    params: Parameters,
) -> str:
    """Adds an association's `where`. As in Ecto, a fragment gets no parentheses."""
    for name, wanted in where:
        column, kind = column_of(schema, name)
        condition = f"({condition}) AND {_test(f'{alias}.{column}', kind, wanted, params)}"
    return condition


def _test(column: str, kind: Term, wanted: Term, params: Parameters) -> str:
    match wanted:
        case None:
            return f"{column} IS NULL"
        case tuple((Atom("not"), None)):
            return f"NOT ({column} IS NULL)"
        case tuple((Atom.fragment, str(fragment))):
            pieces = re.split(r"(?<!\\)\?", fragment)
            return column.join(piece.replace("\\?", "?") for piece in pieces)
        case tuple((Atom("in"), list(values))):
            return f"{column} = ANY({params.add([pinned(kind, one) for one in values])})"
    return f"{column} = {params.add(pinned(kind, wanted))}"
