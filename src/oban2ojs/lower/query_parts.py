"""An Ecto query that has been cut out of a body and not run yet."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from oban2ojs import ir
from oban2ojs.elixir.scope import Scope
from oban2ojs.model import terms as t


class Input(NamedTuple):
    name: str
    written: str
    value: ir.Expr


@dataclass(slots=True, eq=False)
class Query:
    """A query's Elixir and the values that go into it. A variable may hold one until it is run."""

    term: t.Term
    scope: Scope
    # What stands for a part of `term`: an input, by its place, or an earlier query with the
    # places of its inputs.
    parts: dict[t.Term, int | tuple[Query, tuple[int, ...]]] = field(default_factory=dict)
    quotes: list[str] = field(default_factory=list)
    inputs: list[Input] = field(default_factory=list)
    helpers: list[str] = field(default_factory=list)  # the functions that build parts of it
    subject: str = ""  # the schema or table that it starts from
