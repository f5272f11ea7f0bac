"""Translates every worker of an application, and the modules that it is told to follow."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Container, Iterable
from dataclasses import replace
from functools import cache, partial

from oban2ojs import ir
from oban2ojs.elixir.index import Index
from oban2ojs.link import beyond, job_start, roots, ties
from oban2ojs.link.graph import CallGraph
from oban2ojs.link.reach import Contents, Reach
from oban2ojs.lower import library_structs, spelling
from oban2ojs.lower.query_parts import Query
from oban2ojs.lower.struct_facts import struct_facts
from oban2ojs.lower.translation import Translation
from oban2ojs.lower.units import Unit
from oban2ojs.model.oban import Application


def translate(index: Index, app: Application, plain: Container[str] = ()) -> ir.Program:
    """Calls into the `plain` modules are translated too, where they would have been ports."""
    translation = Translation(index, app, plain.__contains__)
    workers = {translation.outside.unit(one.module): one for one in app.workers}
    refusals = {unit: roots.prepare(index, unit, worker) for unit, worker in workers.items()}
    starts = {
        unit.name: roots.request(translation, unit, worker, refusals[unit])
        for unit, worker in workers.items()
    }
    translation.finish()
    return _Assembly(translation, starts).program(app)


def _structs(index: Index, modules: dict[str, ir.Module]) -> dict[str, ir.Struct]:
    facts = struct_facts(index, modules)
    has_durations = index.words.files_with("Duration") and not index.declares("Duration")
    return facts | {"Duration": library_structs.DURATION} if has_durations else facts


def _offers(
    index: Index, app: Application, program: ir.Program, queries: dict[ir.Ref, Query]
) -> ir.Offers:
    from oban2ojs.link.offers import offers  # on demand, since only the bridge needs it

    return offers(index, app, program, queries)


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

    def __init__(self, translation: Translation, starts: dict[str, roots.Roots]) -> None:
        self._translation = translation
        self._starts = starts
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
        for ref, held in self._kept.items():
            for port in held.ports:
                self._callers[port].update({ref.module} & starts.keys())

    def program(self, app: Application) -> ir.Program:
        index, outside = self._translation.index, self._translation.outside
        at_start = job_start.dependants(index, app)
        modules = {
            name: self._worker(unit, name in at_start)
            if name in self._starts
            else self._plain(unit)
            for name, unit in outside.units.items()
        }
        deciding = self._reach.deciding_ports(
            ref for start in self._starts.values() for ref in (start.perform, *start.callbacks)
        )
        ports = outside.ports.finish(self._callers, deciding)
        structs = cache(partial(_structs, index, modules))
        notes = tuple(note for unit in outside.units.values() for note in unit.notes)
        program = ir.Program(modules, ports, outside.settings.content(), notes, structs)
        graph = cache(partial(CallGraph, index, app))
        untyped = program
        program = replace(
            program,
            behind_ports=cache(lambda: beyond.behind_ports(index, graph(), untyped)),
            worker_footprints=cache(partial(beyond.worker_footprints, index, app)),
            offers=cache(partial(_offers, index, app, program, outside.queries)),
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
        units = (self._translation.outside.units[name] for name in {ref.module for ref in reached})
        lacks_settings = any(
            note.code == "setting_needs_value" for one in units for note in one.notes
        )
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
