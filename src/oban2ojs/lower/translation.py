"""One run of lowering: the functions that are done, and those that still wait."""

from collections.abc import Callable
from functools import partial

from oban2ojs import ir
from oban2ojs.elixir.index import Index
from oban2ojs.elixir.modules import Function
from oban2ojs.lower import expressions, functions
from oban2ojs.lower.builder import Frame
from oban2ojs.lower.checks import Checks
from oban2ojs.lower.outside import Outside
from oban2ojs.lower.units import Request, Unit
from oban2ojs.model.oban import Application


class Translation:
    def __init__(self, index: Index, app: Application, follows: Callable[[str], bool]) -> None:
        """`follows` picks the modules, besides the workers, whose functions are translated."""
        self.index = index
        self.outside = Outside(index, app, follows)
        self.functions: dict[ir.Ref, ir.Function] = {}
        self._checks = Checks(index)
        self._lowerings: dict[ir.Ref, Callable[[], ir.Function]] = {}

    def add(
        self,
        unit: Unit,
        ref: ir.Ref,
        source: Function | None,
        lower: Callable[[Frame], ir.Function],
    ) -> None:
        def lowering() -> ir.Function:
            dispatch = partial(expressions.lower, self.outside)
            frame = Frame(self.index, unit, ref, source, dispatch, self._checks)
            function = lower(frame)
            self.outside.ports.add_shapes(frame.shapes)
            return function

        self.functions[ref], self._lowerings[ref] = lowering(), lowering

    def function(self, ref: ir.Ref) -> ir.Function:
        """Lowers a function that was requested, and none of those that it calls."""
        if ref not in self.functions:
            self._add_requested(self.outside.waiting.pop(ref))
        return self.functions[ref]

    def finish(self) -> None:
        """Lowers all that was requested, and all that this calls."""
        self._lower_waiting()
        for ref in self._checks.again(self.functions):
            self.functions[ref] = self._lowerings[ref]()
        self._lower_waiting()

    def _lower_waiting(self) -> None:
        waiting = self.outside.waiting
        while waiting:
            self._add_requested(waiting.pop(next(iter(waiting))))

    def _add_requested(self, request: Request) -> None:
        self.add(request.unit, request.ref, request.source, partial(functions.lower, request))
