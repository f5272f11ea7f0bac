"""Asks whether the library would refuse a call: as it is lowered, and again at the end."""

from collections.abc import Mapping

from oban2ojs import ir
from oban2ojs.elixir.index import Index
from oban2ojs.lower import refusals
from oban2ojs.lower.nodes import Untranslatable
from oban2ojs.lower.value_flow import Flow
from oban2ojs.model.terms import Place

_ALONE = Flow({})


class Checks:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._passed: list[tuple[ir.Ref, Place, ir.Expr]] = []
        self._refused: dict[tuple[ir.Ref, Place], str] = {}

    def check(self, function: ir.Ref, at: Place, node: ir.Expr) -> None:
        """Raises Untranslatable if the library is known to refuse the node."""
        if not isinstance(node, refusals.CHECKED):
            return
        if why := self._refused.get((function, at)) or refusals.reason(node, _ALONE, self._index):
            raise Untranslatable(why)
        self._passed.append((function, at, node))

    def again(self, functions: Mapping[ir.Ref, ir.Function]) -> list[ir.Ref]:
        """With every function in hand, more values are known. Returns those to lower again."""
        flow = Flow(functions)
        for function, at, node in self._passed:
            if why := refusals.reason(node, flow, self._index):
                self._refused[function, at] = why
        return list(dict.fromkeys(function for function, _ in self._refused))
