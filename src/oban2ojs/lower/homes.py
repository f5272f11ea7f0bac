"""Which functions are translated and which stay in Elixir. `link/homes.py` decides that."""

from __future__ import annotations

from dataclasses import dataclass, field

from oban2ojs import ir
from oban2ojs.elixir.modules import Function
from oban2ojs.model.source import Span
from oban2ojs.model.terms import Place

# A function that is being lowered, and each call that has been written out on the way here.
Site = tuple[Function | None, tuple[tuple[Place, Function], ...]]


class Unfit(Exception):
    """The function cannot be translated with all that it does. `what` completes "It has ..."."""

    def __init__(self, what: str, span: Span, *, needs_caller: bool = False) -> None:
        self.what = what
        self.span = span
        # It may be possible where a call shows the arguments.
        self.needs_caller = needs_caller


@dataclass(slots=True)
class Homes:
    # Ports that must stay ports, by label or by the name of their stub.
    written: frozenset[str] = frozenset()
    # The application's functions that stay ports, with the cause if it lies in their own code.
    ported: dict[Function, Unfit | None] = field(default_factory=dict)
    # A worker's own functions that leave Ecto, Task and the process dictionary to Elixir.
    plain: dict[Function, Unfit | None] = field(default_factory=dict)
    pinned: set[Function] = field(default_factory=set)  # those of them that call written ports
    inlined: set[Site] = field(default_factory=set)
    constants: dict[Function, ir.Expr] = field(default_factory=dict)  # all that some return
    is_settled: bool = False

    # What the search for homes learns on its way.
    builders: set[Function] = field(default_factory=set)  # they return a query
    dependants: set[Function] = field(default_factory=set)  # their arguments may decide more
    not_inlined: dict[tuple[Function, object], Unfit] = field(default_factory=dict)
