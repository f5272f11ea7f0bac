"""What Postgrex and DBConnection raise."""

import re
from contextlib import suppress

from psycopg import errors
from psycopg.pq.abc import PGresult

from ..ex.errors import Raised, exception, failure
from ..ex.messages import WORDINGS
from ..ex.values import Atom, Struct, Term, binary

CLOSED = "connection is closed because of an error, disconnect or timeout"
SILENT = "the database does not answer"
_FIELDS = {
    "S": "severity", "V": "unknown", "C": "code", "M": "message", "D": "detail", "H": "hint",
    "P": "position", "p": "internal_position", "q": "internal_query", "W": "where", "s": "schema",
    "t": "table", "c": "column", "d": "data_type", "n": "constraint", "F": "file", "L": "line",
    "R": "routine",
}  # fmt: skip


class Lost(Raised):
    """The database cannot be reached, or has closed the connection."""


def connection_error(message: str) -> Struct:
    name = "DBConnection.ConnectionError"
    return exception(name, message=message, severity=Atom.error, reason=Atom.error)


def report(result: PGresult) -> dict[Term, Term]:
    """The fields of an error or a notice."""
    found = ((name, result.error_field(ord(letter))) for letter, name in _FIELDS.items())
    return {Atom(name): binary(value) for name, value in found if value is not None}


def server_error(fields: dict[Term, Term], backend: int | None, query: str | None) -> Raised:
    code = fields[Atom.code]
    postgres = fields | {Atom.pg_code: code, Atom.code: _condition(code)}
    return failure(
        "Postgrex.Error", message=None, postgres=postgres, connection_id=backend, query=query
    )


def condition_of(error: Raised) -> Term:
    """Such as `:unique_violation`, or None for an error that is not the server's."""
    return (error.value.get(Atom.postgres) or {}).get(Atom.code)


def _condition(code: str) -> Term:
    with suppress(KeyError):
        name = errors.lookup(code).__name__.rstrip("_").removesuffix("Ext")
        return Atom(re.sub("(?<=.)(?=[A-Z])", "_", name).lower())
    return None


def _worded(error: Term) -> str:
    if not (fields := error[Atom.postgres]):
        return str(error[Atom.message])
    named = {str(name): value for name, value in fields.items()}
    facts = (name for name in ("table", "column", "constraint", "hint") if name in named)
    paragraphs = (
        f"{named['severity']} {named['pg_code']} ({named['code'] or 'nil'}) {named['message']}",
        error[Atom.query] and f"    query: {error[Atom.query]}",
        "\n".join(f"    {name}: {named[name]}" for name in facts),
        named.get("detail"),
    )
    return "\n\n".join(filter(None, paragraphs))


WORDINGS["Postgrex.Error"] = _worded
