"""What the compiling of Ecto's calls needs from the lowering of the code around them."""

from collections.abc import Sequence
from typing import Protocol

from oban2ojs import ir
from oban2ojs.elixir.index import Index
from oban2ojs.elixir.scope import Scope
from oban2ojs.model import terms as t


class Inexact(Exception):
    """The code stays in Elixir. `what` names the cause, as in "the encrypted field `email`"."""

    def __init__(self, what: str) -> None:
        self.what = what


class OutOfSight(Inexact):
    """What must be known is a variable here. A caller may show its value."""

    def __init__(self, what: str, value: ir.Expr | None = None) -> None:
        super().__init__(what)
        self.value = value


class Host(Protocol):
    @property
    def index(self) -> Index: ...

    @property
    def scope(self) -> Scope: ...

    def evaluate(self, term: t.Term) -> ir.Expr:
        """Ordinary Elixir, such as a pinned value or a query's source, evaluated now and once.

        What the source decides is in sight: a Literal, an Atom, a Planned, or a ListOf, TupleOf or
        MapOf of such values. Every other part is a variable, which may be read any number of times.
        """

    def now(self, term: t.Term) -> ir.Expr:
        """The time at which this term is evaluated."""

    def refuse_nil(self, value: ir.Expr) -> None:
        """The code raises here if the value is nil, as Ecto does when a comparison is built."""

    def checks_nil(self, values: Sequence[ir.Expr]) -> None:
        """The call that is being compiled does that itself, for these."""

    def constant(self, name: str, value: ir.Expr) -> ir.Expr:
        """Names a value of the module that is made once, such as a statement's SQL."""
