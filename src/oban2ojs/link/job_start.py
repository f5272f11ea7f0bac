"""State that a telemetry handler puts in a job's process as Oban starts it. Calls would lack it."""

import re
from collections.abc import Iterator

from oban2ojs import ir
from oban2ojs.elixir.index import Index
from oban2ojs.elixir.walk import walk
from oban2ojs.link import beyond, ties
from oban2ojs.link.graph import CallGraph
from oban2ojs.model import terms as t
from oban2ojs.model.oban import Application, UseKind

_MAY_BE_START = re.compile(r"\[ ?:oban, ?:job(?!, ?:(?:stop|exception)\b)")


def dependants(index: Index, app: Application) -> dict[str, ties.StartState]:
    """The workers that may read such state."""
    uses = (use for use in app.uses if use.kind is UseKind.TELEMETRY)
    paths = sorted({use.span.file for use in uses if _MAY_BE_START.match(use.what)})
    if not paths:
        return {}
    graph, found = CallGraph(index, app), dict[str, ties.StartState]()
    for handler in (ref for path in paths for ref in _attached(index, path)):
        ref = graph.find(handler)
        readers = ties.state_readers([graph.footprint(ref, graph.vertex(ref))]) if ref else ()
        for worker in app.workers if readers else ():
            if not beyond.of_worker(graph, worker).effects.keys().isdisjoint(readers):
                found.setdefault(worker.module, ties.StartState(handler, readers))
    return found


def _attached(index: Index, path: str) -> Iterator[ir.Ref]:
    """The handlers that a file attaches. For a closure, the function that holds it."""
    for module in index.modules_in(path):
        for clause in module.clauses:
            for term in (term for block in clause.blocks.values() for term in walk(block)):
                match term:
                    case t.Call(t.Atom("telemetry"), "attach" | "attach_many", (_, _, given, _)):
                        if isinstance(given, t.FunctionRef):
                            owner = clause.scope.resolve(given.receiver) or module.name
                            yield ir.Ref(owner, given.name, given.arity)
                        else:
                            yield ir.Ref(module.name, clause.name, len(clause.params))
