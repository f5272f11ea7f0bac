"""The macros and functions of Ecto.Query."""

from oban2ojs import ir
from oban2ojs.ecto.host import Host, Inexact
from oban2ojs.ecto.tables import Tables
from oban2ojs.model import terms as t


def build(host: Host, tables: Tables, call: t.Call) -> ir.Planned:
    raise Inexact("a query")


def struct_of(planned: ir.Planned) -> str:
    return "Ecto.Query"
