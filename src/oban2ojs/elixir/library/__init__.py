"""The part of Elixir's library that options, configuration and macros are computed with."""

from oban2ojs.elixir.library import compiler, lists, pairs, scalars
from oban2ojs.elixir.library.table import FUNCTIONS, Context, invoke

__all__ = ["FUNCTIONS", "Context", "compiler", "invoke", "lists", "pairs", "scalars"]
