"""An Ecto query that has been cut out of a body and not run yet."""

from dataclasses import dataclass, field
from typing import NamedTuple

from oban2ojs import ir


class Input(NamedTuple):
    name: str
    written: str
    value: ir.Expr


@dataclass(slots=True, eq=False)
class Query:
    """A query's Elixir and the values that go into it. A variable may hold one until it is run."""

    quotes: list[str] = field(default_factory=list)
    inputs: list[Input] = field(default_factory=list)
    helpers: list[str] = field(default_factory=list)  # the functions that build parts of it
    subject: str = ""  # the schema or table that it starts from
