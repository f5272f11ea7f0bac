"""Translates every worker of an application."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING

from oban2ojs import ir
from oban2ojs.lower import functions, library_structs, roots, spelling
from oban2ojs.lower.reach import Contents, Reach
from oban2ojs.lower.struct_facts import struct_facts
from oban2ojs.lower.translation import Translation, Unit

if TYPE_CHECKING:
    from oban2ojs.elixir.index import Index
    from oban2ojs.model.oban import Application


def translate(index: Index, app: Application) -> ir.Program:
    translation = Translation(index, app.oban_version, app.instances)
    workers = {worker.module: worker for worker in app.workers}
    units = translation.units
    for name, worker in workers.items():
        units[name] = Unit(translation, name, index.module(name), worker)
    refusals = {name: roots.prepare(units[name], worker) for name, worker in workers.items()}
    starts = {
        name: roots.request(units[name], one, refusals[name]) for name, one in workers.items()
    }
    _lower_waiting(translation)
    translation.check_again()
    _lower_waiting(translation)
    return _Assembly(translation, starts).program()


def _lower_waiting(translation: Translation) -> None:
    while translation.waiting:
        translation.add(partial(functions.lower, translation.waiting.popleft()))


def _structs(index: Index, workers: dict[str, ir.WorkerBody]) -> dict[str, ir.Struct]:
    facts = struct_facts(index, workers)
    has_durations = index.words.files_with("Duration") and not index.declares("Duration")
    return facts | {"Duration": library_structs.DURATION} if has_durations else facts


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
                self._callers[port].add(ref.module)

    def program(self) -> ir.Program:
        translation = self._translation
        workers = {module: self._worker(unit) for module, unit in translation.units.items()}
        deciding = self._reach.deciding_ports(
            ref for start in self._starts.values() for ref in (start.perform, *start.callbacks)
        )
        ports = translation.ports.finish(self._callers, deciding)
        structs = cache(partial(_structs, translation.index, workers))
        notes = tuple(translation.notes)
        return ir.Program({**workers}, ports, translation.settings.content(), notes, structs)

    def _worker(self, unit: Unit) -> ir.WorkerBody:
        module = unit.name
        start, producers = self._starts[module], self._producers[module]
        functions = self._translation.functions
        helpers = sorted(
            (
                ref
                for ref in unit.refs
                if ref in self._kept and ref not in (*start.entries, *producers)
            ),
            key=lambda ref: (functions[ref].span.file, functions[ref].span.start),
        )
        names = _identifiers(start, [*producers, *helpers])
        done = {
            ref: self._finished(functions[ref], name, ref == start.perform)
            for ref, name in names.items()
        }
        used = {constant for ref in names for constant in self._kept[ref].constants}
        on_run = self._reach.reached(start.entries).values()
        ports = {port for held in on_run for port in held.ports}
        for port in ports:
            self._callers[port].add(module)
        return ir.WorkerBody(
            module=module,
            doc=(unit.module and unit.module.doc) or "",
            perform=done[start.perform],
            timeout=start.timeout and done[start.timeout],
            callbacks=tuple(done[ref] for ref in start.callbacks),
            producers=tuple(done[ref] for ref in producers),
            helpers=tuple(done[ref] for ref in helpers),
            constants=tuple(constant for constant in unit.constants.values() if constant in used),
            args_schema=unit.args_schema,
            ports=tuple(sorted(set(map(self._translation.ports.label, ports)))),
            holes=_holes(on_run),
            enqueues=tuple(sorted({worker for held in on_run for worker in held.workers})),
        )

    def _finished(self, function: ir.Function, identifier: str, is_entry: bool) -> ir.Function:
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


def _identifiers(start: roots.Roots, others: list[ir.Ref]) -> dict[ir.Ref, str]:
    names = {ref: ref.name for ref in start.entries} | {start.perform: "perform"}
    taken = {*names.values(), "timeout"}
    for ref in sorted(others, key=lambda ref: ref.arity):
        name = spelling.identifier(ref.name)
        names[ref] = spelling.unique(name, taken, f"{name}_{ref.arity}")
        taken.add(names[ref])
    return names


def _holes(reached: Iterable[Contents]) -> tuple[ir.Hole, ...]:
    holes = {(hole.span, hole.what): hole for held in reached for hole in held.holes}
    return tuple(holes[key] for key in sorted(holes))
