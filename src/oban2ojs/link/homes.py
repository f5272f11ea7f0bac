"""Chooses each function's home, on the call graph, before anything is printed.

All that the workers reach is lowered once to see what can be translated. The ports are then the
smallest set that parts the workers from the rest. Where that would split some state, the function
that holds it goes back to Elixir, and the choice is made again.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Container, Iterator, Mapping
from functools import cache
from typing import NamedTuple

from oban2ojs import ir
from oban2ojs.ecto.host import Inexact
from oban2ojs.ecto.schemas import Schemas
from oban2ojs.elixir.modules import Function
from oban2ojs.ir.facts import walk
from oban2ojs.link import cut, effects, roots
from oban2ojs.link.flow import Flow
from oban2ojs.link.graph import CallGraph
from oban2ojs.link.reach import Contents, contents
from oban2ojs.link.records import Records
from oban2ojs.link.state import Call, State
from oban2ojs.link.ties import StartState
from oban2ojs.link.types import ApplicationTypes
from oban2ojs.lower.homes import Homes, Unfit
from oban2ojs.lower.translation import Translation
from oban2ojs.model.oban import Application
from oban2ojs.stdlib import library

# One of the application's functions, an entry that has no source, or the label of another port.
Vertex = Function | ir.Ref | str


class Decision(NamedTuple):
    homes: Homes
    schemas: set[str]  # those that the project's own Ecto calls need
    calls: Mapping[Vertex, list[Vertex]]  # of all that could be translated


class Search:
    def __init__(
        self,
        translation: Translation,
        app: Application,
        starts: Mapping[str, roots.Roots],
        graph: Callable[[], CallGraph],
    ) -> None:
        """`translation` has lowered all that `starts` reach, with homes that are not settled."""
        self._translation, self._starts, self._graph = translation, starts, graph
        self._outside = outside = translation.outside
        assert outside.homes is not None
        self._homes = outside.homes
        self._contents: Callable[[ir.Function], Contents] = cache(contents)
        self._calls_in: Callable[[ir.Function], list[ir.Expr]] = cache(_calls_in)
        self._effects: Callable[[ir.Ref, bool], Collection[ir.Effect]] = cache(self._footprint)
        self._flow = Flow(translation.functions, Schemas(outside.index))
        types = cache(lambda: ApplicationTypes(outside.index, app, graph(), outside.queries))
        self._records = Records(outside.tables, types, self._port_of)
        self._held_back: set[Function] = set()  # ports that keep a worker's list from growing

    def decide(
        self,
        most_ports: Mapping[str, int],
        at_start: Mapping[str, StartState],
        offered: Container[str] | None,
    ) -> Decision:
        """No worker gets more than `most_ports`, and only the `offered` become ports, if given."""
        while True:
            calls = self._call_graph()
            may_cut = {
                one for one in cut.reached(self._roots(), calls) if self._may_cut(one, offered)
            }
            if self._give_up(self._stuck(calls, may_cut)):
                continue
            open_calls = {one: to for one, to in calls.items() if one not in self._held_back}
            ports = cut.smallest_cut(self._roots(), open_calls, may_cut)
            functions = self._translated(cut.reached(self._roots(), calls, ports).keys() - ports)
            schemas: set[str] = set()
            if self._give_up(self._faults(functions, at_start, schemas)):
                continue
            if not self._hold_back(calls, ports, most_ports, may_cut):
                break
        for port in ports:
            if isinstance(port, Function):
                self._homes.ported.setdefault(port, None)
        self._homes.is_settled = True
        return Decision(self._homes, schemas, calls)

    def _vertex(self, ref: ir.Ref) -> Vertex:
        return self._translation.sources.get(ref, ref)

    def _roots(self) -> list[Vertex]:
        starts = self._starts.values()
        return [self._vertex(ref) for one in starts for ref in (*one.entries, *one.candidates)]

    def _call_graph(self) -> dict[Vertex, list[Vertex]]:
        calls: dict[Vertex, dict[Vertex, None]] = {}
        for ref, function in self._translation.functions.items():
            found = self._contents(function)
            labels = sorted(self._outside.ports.described(port).label for port in found.ports)
            callees = calls.setdefault(self._vertex(ref), {})
            callees |= dict.fromkeys([*map(self._vertex, found.calls), *labels])
        ported = self._homes.ported
        return {one: list(callees) for one, callees in calls.items() if one not in ported}

    def _is_own(self, vertex: Vertex) -> bool:
        is_function = isinstance(vertex, Function)
        return self._outside.is_own(vertex) if is_function else isinstance(vertex, ir.Ref)  # type: ignore[arg-type]

    def _may_cut(self, vertex: Vertex, offered: Container[str] | None) -> bool:
        if isinstance(vertex, Function):
            is_exported = not vertex.is_private and not self._is_own(vertex)
            return is_exported and (
                offered is None or any(one in offered for one in _names(vertex))
            )
        return isinstance(vertex, str)

    def _stuck(
        self, calls: Mapping[Vertex, list[Vertex]], may_cut: Container[Vertex]
    ) -> Iterator[tuple[Function, Unfit]]:
        """The functions that call what can neither be translated nor be a port."""
        homes, sources = self._homes, self._translation.sources
        with_holes = {
            sources[ref]: found[0]
            for ref, function in self._translation.functions.items()
            if ref in sources and (found := self._contents(function).holes)
        }
        # Another worker must not come to share these, or it might have to run whole as well.
        limited = {one: Unfit(hole.what, hole.span) for one, hole in with_holes.items()}
        limited |= {one: why for one, why in homes.plain.items() if why}
        for caller in cut.reached(self._roots(), calls):
            if not isinstance(caller, Function) or caller not in calls:
                continue
            for callee in calls[caller]:
                if not isinstance(callee, Function):
                    continue
                why = homes.ported.get(callee) if callee not in may_cut else None
                if not why and self._is_own(callee) and not self._is_own(caller):
                    behind = cut.reached([callee], calls, may_cut)
                    why = next((limited[one] for one in behind if one in limited), None)
                if why and caller not in homes.plain:
                    yield caller, why
                    break

    def _give_up(self, faults: Iterator[tuple[Function, Unfit]]) -> bool:
        found = dict(reversed(list(faults)))
        for source, why in found.items():
            (self._homes.plain if self._is_own(source) else self._homes.ported)[source] = why
        for source in found:
            self._translation.again(source)
        return bool(found)

    def _translated(self, vertices: Container[Vertex]) -> dict[ir.Ref, ir.Function]:
        """Less the variants of a function that no translated code calls."""
        functions = self._translation.functions
        pending = [ref for one in self._starts.values() for ref in (*one.entries, *one.candidates)]
        found: dict[ir.Ref, ir.Function] = {}
        for ref in pending:
            if ref not in found and self._vertex(ref) in vertices:
                found[ref] = functions[ref]
                pending += self._contents(functions[ref]).calls
        return found

    def _faults(
        self,
        functions: Mapping[ir.Ref, ir.Function],
        at_start: Mapping[str, StartState],
        schemas: set[str],
    ) -> Iterator[tuple[Function, Unfit]]:
        exported = (functions[ref] for one in self._starts.values() for ref in one.candidates)
        self._flow.follow(functions.values(), exported)
        calls = {ref: self._calls_in(function) for ref, function in functions.items()}
        sources = self._translation.sources
        for ref, made in calls.items():
            for call in made:
                if (
                    isinstance(call, ir.LibraryCall)
                    and library.entry(call.target).go_package == "db"
                ):
                    try:
                        schemas |= self._records.needed(call, self._flow.arguments.get(call, []))
                    except Inexact as why:
                        yield sources[ref], Unfit(why.what, functions[ref].span)
        state = State(functions, self._flow, calls, self._effects_of, self._label, self._is_lazy)
        splits = list(state.splits(lambda ref: self._is_own(self._vertex(ref))))
        callees = {ref: self._contents(one).calls for ref, one in functions.items()}
        for module, start in self._starts.items():
            reached = [ref for ref in cut.reached(start.entries, callees) if ref in functions]
            handler = str(at_start[module].handler) if module in at_start else None
            splits += state.of_job(reached, handler)
        for ref, what in splits:
            yield sources[ref], Unfit(what, functions[ref].span)

    def _hold_back(
        self,
        calls: Mapping[Vertex, list[Vertex]],
        ports: Container[Vertex],
        most_ports: Mapping[str, int],
        may_cut: Container[Vertex],
    ) -> bool:
        """Ports that are the fewest for all the workers may still be more for one of them."""

        def count(starts: list[Vertex]) -> int:
            return sum(one in ports for one in cut.reached(starts, calls, ports))

        is_changed = False
        for module, start in self._starts.items():
            entries = list(map(self._vertex, start.entries))
            if count(entries) <= most_ports[module]:
                continue
            others = {one for one in calls if not self._is_own(one)}
            direct = cut.reached(entries, calls, others)
            followed = [
                one for one in direct if one in others and one not in ports and one in may_cut
            ]
            worst = max(followed, key=lambda one: count([one]), default=None)
            if isinstance(worst, Function) and count([worst]) > 1:
                self._held_back.add(worst)
                is_changed = True
                continue
            own = (one for one in direct if isinstance(one, Function) and self._is_own(one))
            inlining = {source for source, _ in self._homes.inlined} - self._homes.plain.keys()
            what = "calls whose translation would need more ports than it saves"
            span = self._outside.unit(module).span
            is_changed |= self._give_up((one, Unfit(what, span)) for one in own if one in inlining)
        return is_changed

    def _port_of(self, call: Call) -> ir.Port:
        if isinstance(call, ir.PortCall):
            return self._outside.ports.described(call.target)
        source = self._translation.sources[call.target]
        ref = ir.Ref(source.module, source.name, source.arity)
        span = self._outside.unit(source.module).span
        return ir.Port(ref, "", ir.PortKind.APPLICATION, (), span, ())

    def _label(self, call: Call) -> str:
        port = self._port_of(call)
        return "a query" if port.kind is ir.PortKind.QUERY else port.label

    def _effects_of(self, call: Call) -> Container[ir.Effect]:
        if not isinstance(call, ir.PortCall):
            return self._effects(call.target, False)
        given = effects.of_handing_over(self._outside.index, call).effects
        return (*self._effects(call.target, True), *given)

    def _is_lazy(self, call: Call) -> bool:
        port, graph = self._port_of(call), self._graph()
        return graph.reaches_stream(port.ref, graph.port_vertex(port, ()))

    def _footprint(self, target: ir.Ref, is_port: bool) -> Collection[ir.Effect]:
        port = self._port_of(ir.PortCall(target, ()) if is_port else ir.Call(target, ()))
        graph = self._graph()
        return graph.footprint(port.ref, graph.port_vertex(port, ())).effects


def _calls_in(function: ir.Function) -> list[ir.Expr]:
    kinds = (ir.Call, ir.PortCall, ir.LibraryCall)
    return [node for node in walk(function.body) if isinstance(node, kinds)]


def _names(function: Function) -> list[str]:
    """With each arity that its defaults allow."""
    arities = range(function.arity - len(function.defaults), function.arity + 1)
    return [f"{function.module}.{function.name}/{arity}" for arity in arities]
