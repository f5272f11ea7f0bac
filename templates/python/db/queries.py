"""Runs the queries that were compiled to SQL."""

from typing import NamedTuple

from ..ex import decimals
from ..ex.enumerable import new_stream
from ..ex.errors import Raised, argument_error, failure, require
from ..ex.guards import is_number
from ..ex.values import MISSING, Atom, Term, struct_name
from . import connection
from .link import Result
from .record_sql import Parameters, listed, options_of, pinned, run
from .rows import reader, values_of
from .types import Invalid, cast, dump


class Statement(NamedTuple):
    sql: str
    # A plain type refuses nil, as a comparison does. The others are ["nullable", type], ["in",
    # type] for a list, "negated" for the amount of `ago`, and ["subquery", any of these].
    # ["values", [name, type, SQL type], ...] takes a list of maps.
    types: list[Term]
    shape: Term  # see rows.py


def statement(sql: str, types: list[Term], shape: Term = MISSING) -> Term:
    return Statement(sql, types, shape)


def not_nil(value: Term) -> Term:
    if value is None:
        raise argument_error(
            "comparison with nil is forbidden as it is unsafe. "
            "If you want to check if a value is nil, use is_nil/1 instead"
        )
    return value


def _checked(kind: Term, value: Term) -> Term:
    """What Ecto does with a value as the query is built, before it casts any."""
    match kind:
        case ["subquery", inner]:
            return _checked(inner, value)
        case ["nullable" | "in" | "values", *_]:
            return value
        case "negated" if struct_name(value) == "Decimal":
            return decimals.negate(value)
        case "negated":
            require(is_number(value))
            return -value
    return not_nil(value)


def _parameter(kind: Term, value: Term) -> Term:
    match kind, value:
        case ["subquery", inner], _:
            try:
                return _parameter(inner, value)
            except Raised as error:
                message = error.value[Atom.message]
                raise failure(
                    "Ecto.SubQueryError", message=message, exception=error.value
                ) from None
        case ["values", *columns], _:
            return _listed(columns, value)
        case _, [tuple((Atom(), _)), *_]:
            raise failure("Ecto.QueryError", message="invalid keyword list in query")
        case ["nullable", inner], _:
            return _parameter(inner, value)
        case ["try", inner], _:
            converted = cast(inner, value)
            value = value if isinstance(converted, Invalid) else converted
            return value if isinstance(converted := dump(inner, value), Invalid) else converted
        case ["in", _], None:
            message = "value `nil` cannot be cast to a list"
            raise failure("Ecto.Query.CastError", message=message, value=None, type=None)
        case ["in", inner], _:
            return pinned(["array", inner], value)
        case "negated", _:
            return pinned("decimal", value)
        case "datetime", _:
            is_utc = struct_name(value) == "DateTime"
            return pinned("utc_datetime_usec" if is_utc else "naive_datetime_usec", value)
    return pinned(kind, value)


class _Listed(NamedTuple):
    columns: list[Term]
    cells: list[Term]  # row after row


def _listed(declared: list[Term], rows: Term) -> _Listed:
    if rows == []:
        raise argument_error("must provide a non-empty list to values/2")
    require(isinstance(rows, list) and all(isinstance(row, dict) for row in rows))
    columns = [one for one in declared if one[0] in rows[0]]
    if any(row.keys() != {name for name, _, _ in columns} for row in rows):
        raise argument_error("the rows of values/2 must have the same fields, each with a type")
    return _Listed(columns, [pinned(kind, row[name]) for row in rows for name, kind, _ in columns])


def bound(query: Statement, values: Term) -> tuple[str, Parameters]:
    checked = [_checked(*pair) for pair in zip(query.types, values, strict=True)]
    sql, params = query.sql, Parameters(map(_parameter, query.types, checked))
    for at, given in enumerate(params.copy()):
        if isinstance(given, _Listed):
            params[at], slot = given.cells[0], f"${at + 1}"
            slots = iter([slot, *map(params.add, given.cells[1:])])
            rows = (
                ", ".join(f"{next(slots)}::{type_name}" for _, _, type_name in given.columns)
                for _ in given.cells[:: len(given.columns)]
            )
            sql = sql.replace(f"(VALUES ({slot}))", f"(VALUES ({'), ('.join(rows)}))")
            sql = sql.replace(f"({slot})", f"({listed(name for name, _, _ in given.columns)})")
    return sql, params


def _run(query: Statement, values: Term, keywords: Term, *, writes: bool = False) -> Result:
    return run(*bound(query, values), options_of(keywords), writes=writes)


def fetch_all(query: Term, values: Term = (), keywords: Term = ()) -> list[Term]:
    return values_of(query.shape, _run(query, values, keywords).rows)


def _at_most_one(query: Statement, values: Term, keywords: Term) -> list[Term]:
    found = fetch_all(query, values, keywords)
    if len(found) > 1:
        message = f"expected at most one result but got {len(found)} in query:\n\n{query.sql}\n"
        raise failure("Ecto.MultipleResultsError", message=message)
    return found


def fetch_one(query: Term, values: Term = (), keywords: Term = ()) -> Term:
    return next(iter(_at_most_one(query, values, keywords)), None)


def fetch_one_or_raise(query: Term, values: Term = (), keywords: Term = ()) -> Term:
    for found in _at_most_one(query, values, keywords):
        return found
    message = f"expected at least one result but got none in query:\n\n{query.sql}\n"
    raise failure("Ecto.NoResultsError", message=message)


def exists(query: Term, values: Term = (), keywords: Term = ()) -> bool:
    return bool(_run(query, values, keywords).rows)


def update_all(query: Term, values: Term = (), keywords: Term = ()) -> Term:
    result = _run(query, values, keywords, writes=True)
    return result.count, None if query.shape is MISSING else values_of(query.shape, result.rows)


def delete_all(query: Term, values: Term = (), keywords: Term = ()) -> Term:
    return update_all(query, values, keywords)


def stream(query: Term, values: Term = (), keywords: Term = ()) -> Term:
    (sql, params), read = bound(query, values), reader(query.shape)
    max_rows = options_of(keywords).get(Atom.max_rows, 500)
    return new_stream(lambda: map(read, connection.stream(sql, params, max_rows)))
