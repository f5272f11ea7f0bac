"""Translates every worker of an application, and the modules that it is told to follow."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from oban2ojs import ir
from oban2ojs.elixir.index import Index
from oban2ojs.elixir.modules import Function
from oban2ojs.link import beyond, job_start, roots, ties
from oban2ojs.link.graph import CallGraph
from oban2ojs.link.reach import Contents, Reach
from oban2ojs.lower import database, library_structs, spelling
from oban2ojs.lower.homes import Homes
from oban2ojs.lower.query_parts import Query
from oban2ojs.lower.struct_facts import struct_facts
from oban2ojs.lower.translation import Translation
from oban2ojs.lower.units import Unit
from oban2ojs.model import memory
from oban2ojs.model.oban import Application


def translate(
    index: Index,
    app: Application,
    plain: Container[str] = (),
    written: frozenset[str] = frozenset(),
    follows: bool = True,
) -> ir.Program:
    """The workers, with as much of what they call as leaves the fewest ports.

    Every function of the `plain` modules is translated, as a worker's are. The `written` ports
    stay ports. Unless it `follows`, so does all else that is outside the workers.
    """
    graph = cache(partial(CallGraph, index, app))
    at_start = job_start.dependants(index, app)
    direct = _Assembly(Translation(index, app, plain.__contains__), app, None)
    unfollowed = direct.program(graph, at_start)
    has_holes = any(worker.holes for worker in unfollowed.workers.values())
    drafts = [direct.draft()]
    if not follows or not (unfollowed.ports or has_holes or written):
        return _with_offers(unfollowed, index, app, drafts)

    # On demand, to keep `lint` quick.
    from oban2ojs.link import homes, reasons

    producers, pinned = direct.producer_sources(), direct.callers_of_ecto(written)
    most_ports = {name: len(worker.ports) for name, worker in unfollowed.workers.items()}
    del direct

    def followed(kept: Homes, offered: Container[str] | None) -> tuple[ir.Program, _Draft]:
        memory.release()
        exploring = Translation(index, app, plain.__contains__, kept)
        search = homes.Search(exploring, app, roots.start(exploring, app, producers), graph)
        decision = search.decide(most_ports, at_start, offered)
        tables = {name: exploring.outside.tables.table(name) for name in sorted(decision.schemas)}
        del exploring, search
        memory.release()
        assembly = _Assembly(Translation(index, app, plain.__contains__, kept), app, producers)
        why = partial(reasons.reason, index, decision)
        return assembly.program(graph, at_start, why, tables), assembly.draft()

    program, usual = followed(usual_homes := Homes(), None)
    labels = _labels(program)
    if not written <= labels or pinned - usual_homes.plain.keys():
        # The bridge is made without a sight of the project, so no other port may come of this.
        kept = Homes(written, plain=dict.fromkeys(pinned), pinned=pinned)
        program, _ = followed(kept, labels | _labels(unfollowed))
    memory.release()
    return _with_offers(program, index, app, [*drafts, usual])


class _Draft(NamedTuple):
    """What the bridge needs of one translation, which is much less than making it took."""

    program: ir.Program
    queries: dict[ir.Ref, Query]


def _labels(program: ir.Program) -> set[str]:
    return {
        str(ref) for port in program.ports.values() for ref in (port.stands_for, port.ref) if ref
    }


def _with_offers(
    program: ir.Program, index: Index, app: Application, drafts: list[_Draft]
) -> ir.Program:
    """A project whose ports were written earlier may still call what no handler does now."""

    def offered() -> ir.Offers:
        from oban2ojs.link.offers import offers  # on demand, since only the bridge needs it

        queries = {ref: one for each in drafts for ref, one in each.queries.items()}
        return offers(index, app, [each.program for each in drafts], queries)

    return replace(program, offers=cache(offered))


def _structs(index: Index, modules: dict[str, ir.Module]) -> dict[str, ir.Struct]:
    facts = struct_facts(index, modules)
    has_durations = index.words.files_with("Duration") and not index.declares("Duration")
    return facts | {"Duration": library_structs.DURATION} if has_durations else facts


def _typed(
    index: Index,
    app: Application,
    graph: Callable[[], CallGraph],
    queries: dict[ir.Ref, Query],
    program: ir.Program,
    pins: ir.Pins,
) -> ir.Program:
    # On demand, since only printing needs types.
    from oban2ojs.link.types import ApplicationTypes
    from oban2ojs.passes.inference.program import infer

    return infer(program, ApplicationTypes(index, app, graph(), queries), pins)


class _Assembly:
    """Keeps what the roots reach, and sums it up."""

    assembled: ir.Program

    def __init__(
        self, translation: Translation, app: Application, producers: Container[Function] | None
    ) -> None:
        self._translation, self.outside, self.app = translation, translation.outside, app
        self._starts = starts = roots.start(translation, app, producers)
        self._reach = reach = Reach(translation.functions)
        self._producers = {
            module: [
                ref
                for ref in start.candidates
                if any(held.enqueues for held in reach.reached([ref]).values())
            ]
            for module, start in starts.items()
        }
        self._kept = reach.reached(
            ref
            for module, start in starts.items()
            for ref in (*start.entries, *self._producers[module])
        )
        self._called = {ref for held in self._kept.values() for ref in held.calls}
        self._recursive = reach.recursive()
        self._callers: dict[ir.Ref, set[str]] = defaultdict(set)
        self._holders: dict[ir.Ref, list[ir.Ref]] = defaultdict(list)
        for ref, held in self._kept.items():
            for port in held.ports:
                self._holders[port].append(ref)
                self._callers[port].update({ref.module} & starts.keys())

    def producer_sources(self) -> set[Function]:
        return {self._translation.sources[ref] for one in self._producers.values() for ref in one}

    def draft(self) -> _Draft:
        return _Draft(self.assembled, self.outside.queries)

    def callers_of_ecto(self, written: Container[str]) -> set[Function]:
        """The functions with a written port that would vanish if Ecto's calls were translated."""
        return {
            source
            for ref, port in self.assembled.ports.items()
            if str(ref) in written or str(port.stands_for) in written
            if port.kind is not ir.PortKind.LIBRARY and not self._is_plain_call(port)
            for source in self._sources_calling(ref)
        }

    def _is_plain_call(self, port: ir.Port) -> bool:
        if port.kind is not ir.PortKind.APPLICATION or port.is_imported:
            return False
        called = port.stands_for or port.ref
        return not database.serves(self.outside, called)

    def _sources_calling(self, port: ir.Ref) -> list[Function]:
        return [
            self._translation.sources[ref]
            for ref in self._holders[port]
            if ref in self._translation.sources
        ]

    def program(
        self,
        graph: Callable[[], CallGraph],
        at_start: Mapping[str, ties.StartState],
        why: Callable[[ir.Port, list[Function]], str] | None = None,
        tables: dict[str, ir.Table] | None = None,
    ) -> ir.Program:
        index, outside, app = self._translation.index, self.outside, self.app
        modules = {
            name: self._worker(unit, name in at_start)
            if name in self._starts
            else self._plain(unit)
            for name, unit in outside.units.items()
            if name in self._starts or not self._kept.keys().isdisjoint(unit.refs)
        }
        deciding = self._reach.deciding_ports(
            ref for start in self._starts.values() for ref in (start.perform, *start.callbacks)
        )
        ports = outside.ports.finish(self._callers, deciding)
        if why:
            ports = {
                ref: replace(port, remains=why(port, self._sources_calling(ref)))
                for ref, port in ports.items()
            }
        structs = cache(partial(_structs, index, modules))
        notes = tuple(note for unit in outside.units.values() for note in unit.notes)
        program = ir.Program(
            modules,
            ports,
            outside.settings.content(),
            notes,
            structs,
            tables=tables or {},
            repo_timeout_ms=outside.connections.timeout_ms if why else None,
        )
        self.assembled = untyped = program
        program = replace(
            program,
            behind_ports=cache(lambda: beyond.behind_ports(index, graph(), untyped)),
            worker_footprints=cache(partial(beyond.worker_footprints, index, app)),
        )
        program = replace(program, ties=cache(partial(ties.ties, program, at_start)))
        return replace(program, infer=partial(_typed, index, app, graph, outside.queries))

    def _plain(self, unit: Unit) -> ir.Module:
        helpers = self._helpers(unit, ())
        names = _identifiers({}, helpers)
        done = tuple(self._finished(ref, names[ref]) for ref in helpers)
        return ir.Module(unit.name, _doc(unit), done, self._constants(unit, helpers))

    def _worker(self, unit: Unit, lacks_state: bool) -> ir.WorkerBody:
        start, producers = self._starts[unit.name], self._producers[unit.name]
        helpers = self._helpers(unit, (*start.entries, *producers))
        fixed = {ref: ref.name for ref in start.entries} | {start.perform: "perform"}
        names = _identifiers(fixed, [*producers, *helpers])
        done = {ref: self._finished(ref, name, ref == start.perform) for ref, name in names.items()}
        reached = self._reach.reached(start.entries)
        on_run = reached.values()
        whole = () if lacks_state else roots.whole(self._translation.index, unit)
        ports = {port for held in on_run for port in held.ports}
        for port in ports:
            self._callers[port].add(unit.name)
        described = self._translation.outside.ports.described
        return ir.WorkerBody(
            module=unit.name,
            doc=_doc(unit),
            perform=done[start.perform],
            timeout=start.timeout and done[start.timeout],
            callbacks=tuple(done[ref] for ref in start.callbacks),
            producers=tuple(done[ref] for ref in producers),
            helpers=tuple(done[ref] for ref in helpers),
            constants=self._constants(unit, names),
            args_schema=unit.args_schema,
            ports=tuple(sorted({described(port).label for port in ports})),
            holes=_holes(on_run),
            enqueues=tuple(sorted({worker for held in on_run for worker in held.workers})),
            runs=ir.Runs.BLOCKED if lacks_state else self._runs(unit, reached, bool(whole)),
            whole=whole,
        )

    def _runs(self, unit: Unit, reached: dict[ir.Ref, Contents], can_run_whole: bool) -> ir.Runs:
        assert unit.worker is not None
        has_holes = any(held.holes for held in reached.values())
        if unit.worker.encrypted or unit.worker.is_grouped or (has_holes and not can_run_whole):
            return ir.Runs.BLOCKED
        lacks_settings = not self._translation.lacking_settings.isdisjoint(reached)
        has_ports = any(held.ports for held in reached.values())
        return ir.Runs.WITH_ELIXIR if has_holes or has_ports or lacks_settings else ir.Runs.ALONE

    def _helpers(self, unit: Unit, roots: Container[ir.Ref]) -> list[ir.Ref]:
        """The module's other functions that are reached, in the order of the source."""
        functions = self._translation.functions
        reached = (ref for ref in unit.refs if ref in self._kept and ref not in roots)
        return sorted(
            reached, key=lambda ref: (functions[ref].span.file, functions[ref].span.start)
        )

    def _constants(self, unit: Unit, functions: Iterable[ir.Ref]) -> tuple[ir.Constant, ...]:
        used = {constant for ref in functions for constant in self._kept[ref].constants}
        return tuple(constant for constant in unit.constants.values() if constant in used)

    def _finished(self, ref: ir.Ref, identifier: str, is_entry: bool = False) -> ir.Function:
        function = self._translation.functions[ref]
        body = function.body
        if is_entry and function.ref not in self._called:
            body = tuple(map(_with_any_error, body))
        recursive = function.ref in self._recursive
        return replace(function, identifier=identifier, body=body, recursive=recursive)


def _with_any_error(statement: ir.Statement) -> ir.Statement:
    match statement:
        case ir.Destructure(otherwise=(ir.Raise(ir.ExceptionOf()),)):
            return replace(statement, any_error=True)
    return statement


def _doc(unit: Unit) -> str:
    return (unit.module and unit.module.doc) or ""


def _identifiers(fixed: dict[ir.Ref, str], others: list[ir.Ref]) -> dict[ir.Ref, str]:
    names = dict(fixed)
    taken = {*names.values(), "timeout"}
    for ref in sorted(others, key=lambda ref: ref.arity):
        name = spelling.identifier(ref.name)
        names[ref] = spelling.unique(name, taken, f"{name}_{ref.arity}")
        taken.add(names[ref])
    return names


def _holes(reached: Iterable[Contents]) -> tuple[ir.Hole, ...]:
    holes = {(hole.span, hole.what): hole for held in reached for hole in held.holes}
    return tuple(holes[key] for key in sorted(holes))
