"""Repo.query."""

import re

from ..ex.erlang import iodata
from ..ex.errors import Raised, argument_error
from ..ex.guards import need_options, need_text
from ..ex.inspection import inspect
from ..ex.values import Atom, Error, Ok, Term, binary, new_struct
from .connection import execute

_RETURNED = ("DBConnection.ConnectionError", "DBConnection.TransactionError", "Postgrex.Error")
_READING = re.compile(r"[\s(]*(select|show|table|values|with|set\s+local\s+(?![\s\"]|transaction))")
_WRITING = re.compile(r"\b(delete|insert|into|merge|update)\b")
_CALLED = re.compile(r'([\w"]+)\s*\(')
# What may stand before a parenthesis without being a function that could write.
_HARMLESS = (
    "all and any array array_agg as avg by cast coalesce count date date_trunc else exists extract "
    "filter from greatest in join lateral least length lower max min not now nullif on or over "
    "round select sum then union unnest upper using values when where"
)


def query(sql: Term, params: Term = (), options: Term = ()) -> Term:
    try:
        return Ok(query_or_raise(sql, params, options))
    except Raised as error:
        if error.value.module_name not in _RETURNED:
            raise
        return Error(error.value)


def query_or_raise(sql: Term, params: Term = (), options: Term = ()) -> Term:
    if params != () and not isinstance(params, list):
        raise argument_error(f"expected params to be a list, got: {inspect(params)}")
    text = need_text(binary(iodata(sql)))
    given = need_options(options, "timeout", "log", "mode")
    result = execute(
        text,
        params,
        writes=_writes(text.lower()),
        timeout=given.get("timeout"),
        savepoint=given.get("mode") is Atom.savepoint,
    )
    command = re.sub(r"[^A-Z ].*", "", result.tag).strip().lower().replace(" ", "_")
    return new_struct(
        "Postgrex.Result",
        command=Atom(command) if command else None,
        columns=result.columns,
        rows=None if result.columns is None else result.rows,
        num_rows=result.count,
        connection_id=result.backend,
        messages=list(reversed(result.notices)),
    )


def _writes(sql: str) -> bool | None:
    """None if only the server can tell."""
    if not _READING.match(sql):
        return True
    called = set(_CALLED.findall(sql))
    is_plain = not _WRITING.search(sql) and called.issubset(_HARMLESS.split())
    return False if is_plain else None
