"""What translated functions reach: each other, ports, holes and the workers that they enqueue."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter

from oban2ojs import ir
from oban2ojs.ir.facts import Node, returned, walk
from oban2ojs.stdlib import library


@dataclass(slots=True)
class Contents:
    """What one function holds."""

    calls: dict[ir.Ref, None] = field(default_factory=dict)
    ports: set[ir.Ref] = field(default_factory=set)
    holes: list[ir.Hole] = field(default_factory=list)
    constants: set[ir.Constant] = field(default_factory=set)
    workers: set[str] = field(default_factory=set)
    enqueues: bool = False
    results: set[ir.Call | ir.PortCall] = field(default_factory=set)  # whose value it may return


class Reach:
    def __init__(self, functions: Mapping[ir.Ref, ir.Function]) -> None:
        self.contents = {ref: contents(function) for ref, function in functions.items()}

    def reached(self, roots: Iterable[ir.Ref]) -> dict[ir.Ref, Contents]:
        """The roots and all that they call, each caller ahead of what it calls first."""
        found: dict[ir.Ref, Contents] = {}
        pending = list(roots)[::-1]
        while pending:
            if (ref := pending.pop()) not in found:
                found[ref] = self.contents[ref]
                pending += reversed(found[ref].calls)
        return found

    def recursive(self) -> set[ir.Ref]:
        sorter = TopologicalSorter({ref: held.calls for ref, held in self.contents.items()})
        with suppress(CycleError):
            sorter.prepare()
        suspects = set(self.contents)
        while ready := sorter.get_ready():
            suspects.difference_update(ready)
            sorter.done(*ready)
        return {ref for ref in suspects if ref in self.reached(self.contents[ref].calls)}

    def deciding_ports(self, entries: Iterable[ir.Ref]) -> set[ir.Ref]:
        """The ports whose value one of these functions may return."""
        ports: set[ir.Ref] = set()
        pending = list(entries)
        seen = set(pending)
        while pending:
            for call in self.contents[pending.pop()].results:
                if isinstance(call, ir.PortCall):
                    ports.add(call.target)
                elif call.target not in seen:
                    seen.add(call.target)
                    pending.append(call.target)
        return ports


def on_run(program: ir.Program) -> Iterator[tuple[str, dict[ir.Ref, ir.Function]]]:
    """Each worker that has ports, with the functions that running one of its jobs can reach."""
    functions = {one.ref: one for module in program.modules.values() for one in module.functions}
    for module, worker in program.workers.items():
        found: dict[ir.Ref, ir.Function] = {}
        pending = list(worker.entries) if worker.ports else []
        while pending:
            if (function := pending.pop()).ref not in found:
                found[function.ref] = function
                calls = (node for node in walk(function.body) if isinstance(node, ir.Call))
                pending += (functions[call.target] for call in calls)
        if found:
            yield module, found


def contents(function: ir.Function) -> Contents:
    found = Contents()
    origins: dict[ir.Var, list[ir.Expr]] = defaultdict(list)
    printed = list(walk(function.body))
    found.holes = [node for node in printed if isinstance(node, ir.Hole)]
    for node in (*printed, *_inside(found.holes)):
        match node:
            case ir.Var() | ir.Literal() | ir.Atom():
                pass
            case ir.Call(target):
                found.calls[target] = None
            case ir.PortCall(target):
                found.ports.add(target)
            case ir.LibraryCall(target):
                found.enqueues |= library.entry(target).effect == "enqueue"
            case ir.Assign(var, value):
                origins[var].append(value)
            case ir.Match(subjects, clauses, _, value):
                for position, subject in enumerate(subjects):
                    _matched(subject, value, [c.patterns[position] for c in clauses], origins)
            case ir.Destructure(subject, pattern, _, _, value):
                _matched(subject, value, [pattern], origins)
            case ir.Constant():
                found.constants |= _with_parts(node)
            case ir.NewJob(worker):
                found.enqueues = True
                found.workers |= {worker} if worker else set()
    found.results = _results(function.body, origins)
    return found


def _inside(holes: list[ir.Hole]) -> Iterator[Node]:
    """The code inside holes, less the local calls that only a macro gives meaning to."""
    pending, seen = holes[::-1], set(holes)
    while pending:
        for node in walk(pending.pop().inside):
            if isinstance(node, ir.Hole) and node not in seen:
                seen.add(node)
                pending.append(node)
            elif not (isinstance(node, ir.PortCall) and node.undefined):
                yield node


def _matched(
    subject: ir.Expr,
    value: ir.Expr | None,
    patterns: list[ir.Pattern],
    origins: dict[ir.Var, list[ir.Expr]],
) -> None:
    if value is not None and isinstance(subject, ir.Var):
        origins[subject].append(value)
    for pattern in patterns:
        if isinstance(pattern, ir.Capture):
            origins[pattern.var].append(subject)


def _with_parts(constant: ir.Constant) -> set[ir.Constant]:
    found, pending = {constant}, [constant]
    while pending:
        parts = {node for node in walk([pending.pop().value]) if isinstance(node, ir.Constant)}
        pending += parts - found
        found |= parts
    return found


def _results(body: ir.Block, origins: Mapping[ir.Var, list[ir.Expr]]) -> set[ir.Call | ir.PortCall]:
    pending = returned(body)
    seen: set[ir.Expr] = set()
    while pending:
        if (value := pending.pop()) in seen:
            continue
        seen.add(value)
        match value:
            case ir.Var():
                pending += origins.get(value, ())
            case ir.Default(first, second):
                pending += (first, second)
            case ir.Apply(function):
                pending.append(function)
            case ir.Closure():
                pending += returned(value.body)
            case ir.LibraryCall(("Enum", "reduce_while" | "find_value", _), (*_, callback)):
                pending.append(callback)
            case ir.TupleOf((ir.Atom("halt" | "cont"), carried)):
                pending.append(carried)
    return {value for value in seen if isinstance(value, ir.Call | ir.PortCall)}
