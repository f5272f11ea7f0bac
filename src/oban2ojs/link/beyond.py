"""Follows each worker and each port into the application."""

from collections import defaultdict

from oban2ojs import ir
from oban2ojs.elixir.index import Index
from oban2ojs.ir.facts import walk
from oban2ojs.link import usage
from oban2ojs.link.graph import CallGraph, Vertex
from oban2ojs.link.quotes import definition
from oban2ojs.model.oban import Application, Worker
from oban2ojs.passes.expectations import expectations

_MOST_DEFINITIONS = 4


def behind_ports(index: Index, graph: CallGraph, program: ir.Program) -> dict[ir.Ref, ir.Behind]:
    functions = [one for module in program.modules.values() for one in module.functions]
    callers: dict[ir.Ref, dict[ir.Function, None]] = defaultdict(dict)
    for function in functions:
        for node in walk(function.body):
            if isinstance(node, ir.PortCall):
                callers[node.target][function] = None
    needs, rescued = expectations(program), usage.rescued_around(functions)
    ports = {}
    for ref, port in program.ports.items():
        call = graph.port_vertex(port, callers[ref])
        ports[ref] = ir.Behind(
            definitions=()
            if port.kind is ir.PortKind.QUERY
            else _definitions(index, graph, call, port),
            footprint=graph.footprint(ref, call),
            reads=usage.fields_read(needs.get(ref, {})),
            rescued=tuple(sorted(rescued.get(ref, ()))),
        )
    return ports


def worker_footprints(index: Index, app: Application) -> dict[str, ir.Footprint]:
    graph = CallGraph(index, app)
    return {worker.module: of_worker(graph, worker) for worker in app.workers}


def of_worker(graph: CallGraph, worker: Worker) -> ir.Footprint:
    entry = graph.find(ir.Ref(worker.module, *worker.callback)) if worker.callback else None
    return graph.footprint(entry, graph.vertex(entry)) if entry else ir.Footprint()


def _definitions(
    index: Index, graph: CallGraph, call: Vertex, port: ir.Port
) -> tuple[ir.Definition, ...]:
    """The functions that the call runs, each followed by any that it only delegates to."""
    hooks = {hook.repo for hook in port.hooks}  # The stub quotes those already.
    pending = [ref for ref in reversed(call.calls) if ref.module not in hooks]
    found: dict[ir.Definition, None] = {}
    while pending and len(found) < _MOST_DEFINITIONS:
        vertex = graph.vertex(pending.pop())
        assert vertex.source is not None
        quoted = definition(index, vertex.source)
        if quoted not in found and quoted.source.startswith("defdelegate"):
            pending += list(vertex.calls)[:1]
        found[quoted] = None
    return tuple(found)
