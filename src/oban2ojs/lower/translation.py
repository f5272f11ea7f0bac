"""One run of lowering: the functions that are done, and those that still wait."""

from collections.abc import Callable
from functools import partial

from oban2ojs import ir
from oban2ojs.ecto.host import Inexact
from oban2ojs.elixir.index import Index
from oban2ojs.elixir.modules import Function
from oban2ojs.ir.facts import returned, walk
from oban2ojs.lower import expressions, fitness, functions, sight
from oban2ojs.lower.builder import Frame
from oban2ojs.lower.checks import Checks
from oban2ojs.lower.homes import Homes, Unfit
from oban2ojs.lower.outside import Outside
from oban2ojs.lower.units import Request, Unit
from oban2ojs.model.oban import Application

# Calls that are lowered one inside another. A function past this waits, and is not written out.
_DEEPEST_CALL = 24


class Translation:
    def __init__(
        self,
        index: Index,
        app: Application,
        follows: Callable[[str], bool],
        homes: Homes | None = None,
    ) -> None:
        """See `Outside`. Until the homes are settled, this also finds what cannot be translated."""
        self.index = index
        self.outside = Outside(index, app, follows, homes)
        self.outside.explore = self._explore
        self.functions: dict[ir.Ref, ir.Function] = {}  # less those that are unfit
        self.sources: dict[ir.Ref, Function] = {}
        self.lacking_settings: set[ir.Ref] = set()
        self._checks = Checks(index)
        self._lowerings: dict[ir.Ref, Callable[[], None]] = {}
        self._depth = 0

    def add(
        self,
        unit: Unit,
        ref: ir.Ref,
        source: Function | None,
        lower: Callable[[Frame], ir.Function],
    ) -> None:
        def lowering() -> None:
            dispatch = partial(expressions.lower, self.outside)
            new_frame = partial(Frame, self.index, unit, ref, source, dispatch, self._checks)
            self.functions.pop(ref, None)
            if source is None or self._needs_plain(new_frame, source, lower):
                self._keep(frame := new_frame(), lower(frame))

        if source:
            self.sources[ref] = source
        self._lowerings[ref] = lowering
        lowering()

    def function(self, ref: ir.Ref) -> ir.Function:
        """Lowers a function that was requested, and none of those that it calls."""
        if ref not in self.functions:
            self._add_requested(self.outside.waiting.pop(ref))
        return self.functions[ref]

    def finish(self) -> None:
        """Lowers all that was requested, and all that this calls."""
        self._lower_waiting()
        for ref in self._checks.again(self.functions):
            self._lowerings[ref]()
        self._lower_waiting()

    def again(self, source: Function) -> None:
        """Lowers a function anew, since its home has changed."""
        for ref in [ref for ref, one in self.sources.items() if one is source]:
            self._lowerings[ref]()
        self._lower_waiting()

    def _keep(self, frame: Frame, function: ir.Function) -> None:
        self.outside.ports.add_shapes(frame.shapes)
        self.functions[frame.ref] = function
        if frame.lacks_settings:
            self.lacking_settings.add(frame.ref)

    def _needs_plain(
        self,
        new_frame: Callable[..., Frame],
        source: Function,
        lower: Callable[[Frame], ir.Function],
    ) -> bool:
        """Tries to lower it with Ecto's calls as the project's own."""
        homes = self.outside.homes
        if homes is None or source in homes.plain:
            return True
        is_own = self.outside.is_own(source)
        if not is_own and source in homes.ported:
            return homes.is_settled
        frame = new_frame(is_native=True, is_followed=not is_own)
        try:
            function = lower(frame)
            self._check(frame, function, source, homes)
        except (Unfit, Inexact) as cause:
            span = self.index.span(source.clauses[0].at) if source.clauses else frame.unit.span
            why = cause if isinstance(cause, Unfit) else Unfit(cause.what, span)
            if why.needs_caller and source.arity:
                homes.dependants.add(source)
            (homes.plain if is_own else homes.ported)[source] = why
            return is_own or homes.is_settled
        if frame.needs_caller and source.arity:
            homes.dependants.add(source)
        match function.body:
            case (ir.Return(value),) if sight.is_constant(shape := frame.sight.shape(value)):
                homes.constants[source] = shape
        self._keep(frame, function)
        return False

    def _check(self, frame: Frame, function: ir.Function, source: Function, homes: Homes) -> None:
        if any(map(frame.sight.holds_query, returned(function.body))):
            homes.builders.add(source)
            raise Unfit("a query as its result, which a caller does not run", function.span)
        nodes = walk(function.body) if frame.sight.has_queries else ()
        if any(isinstance(node, ir.Planned) for node in nodes):
            raise Unfit("a query that is used as a value", function.span)
        if frame.is_followed:
            fitness.check(self.outside, function.body)

    def _explore(self, source: Function) -> None:
        if self._depth >= _DEEPEST_CALL:
            return
        ref = self.outside.unit(source.module).request(source)
        self._depth += 1
        try:
            if request := self.outside.waiting.pop(ref, None):
                self._add_requested(request)
        finally:
            self._depth -= 1

    def _lower_waiting(self) -> None:
        waiting = self.outside.waiting
        while waiting:
            self._add_requested(waiting.pop(next(iter(waiting))))

    def _add_requested(self, request: Request) -> None:
        self.add(request.unit, request.ref, request.source, partial(functions.lower, request))
