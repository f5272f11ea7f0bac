"""The Repo's functions that run a query."""

from collections.abc import Sequence

from oban2ojs import ir
from oban2ojs.ecto.host import Host, Inexact
from oban2ojs.ecto.tables import Tables

NAMES = frozenset({
    "aggregate", "all", "all_by", "delete_all", "exists?", "get", "get!", "get_by", "get_by!",
    "one", "one!", "stream", "update_all",
})  # fmt: skip
MODULE = "Ecto.Repo.Queryable"


def call(host: Host, tables: Tables, name: str, args: Sequence[ir.Expr]) -> ir.Expr:
    raise Inexact("a query")


def assoc(host: Host, tables: Tables, args: Sequence[ir.Expr]) -> ir.Expr:
    raise Inexact("a call of Ecto.assoc")


def needed(tables: Tables, call: ir.LibraryCall, schemas: set[str]) -> set[str]:
    return set()


def loaded(call: ir.LibraryCall) -> set[str]:
    return set()
