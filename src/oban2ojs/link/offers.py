"""Lists what the running application must answer, so that every job runs before its ports exist."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from oban2ojs import ir
from oban2ojs.elixir.index import Index
from oban2ojs.elixir.printing import Unprintable
from oban2ojs.ir.facts import Node
from oban2ojs.link import variable_modules
from oban2ojs.link.graph import CallGraph
from oban2ojs.link.origins import Origins
from oban2ojs.link.query_copies import QueryCopy
from oban2ojs.link.reach import on_run
from oban2ojs.lower.fitness import UNBOUNDED
from oban2ojs.lower.query_parts import Query
from oban2ojs.model import terms as t
from oban2ojs.model.oban import Application
from oban2ojs.model.source import Json

_Offer = ir.Exported | ir.OneOf | ir.CopiedQuery | ir.NotCallable

_MAKE_ATOMS = ("concat", "safe_concat", "to_atom", "to_existing_atom")
_COMPUTED = ("call_function", "call_struct", "call_struct!")


def offers(
    index: Index, app: Application, programs: Sequence[ir.Program], queries: Mapping[ir.Ref, Query]
) -> ir.Offers:
    """All that any of these translations of the application needs."""
    every_port = dict(
        sorted({ref: port for one in programs for ref, port in one.ports.items()}.items())
    )
    dynamic = {ref for ref, port in every_port.items() if port.kind is ir.PortKind.DYNAMIC}
    nodes: list[Node] = []
    receivers: dict[ir.Ref, set[Node]] = defaultdict(set)
    for _, functions in (found for one in programs for found in on_run(one)):
        origins = Origins(functions)
        nodes += origins.nodes
        for node in origins.nodes:
            if isinstance(node, ir.PortCall) and node.target in dynamic:
                receivers[node.target] |= origins.of(node.args[:1])

    graph, copies = CallGraph(index, app), dict[str, QueryCopy]()

    def offer(port: ir.Port) -> _Offer:
        if port.kind is ir.PortKind.QUERY:
            owner = port.ref.module
            return _query(copies.setdefault(owner, QueryCopy(index, owner)), port, queries)
        if port.ref not in dynamic:
            return _function(index, port)
        name = (port.stands_for or port.ref).name
        if name in _COMPUTED:
            return ir.NotCallable("names its function or its struct at run time")
        at = t.Place(port.span.file, port.span.start, port.span.end, port.span.line)
        named, reads_rows = graph.modules_named(receivers[port.ref], every_port, at)
        is_open = reads_rows or any(map(_makes_atom, receivers[port.ref]))
        modules = variable_modules.allowed(index, app, port, named, is_open)
        if not (modules and receivers[port.ref]):
            return ir.NotCallable("calls a module that the source does not name")
        return ir.OneOf(modules, name.removeprefix("call_"))

    ports = {ref: offer(port) for ref, port in every_port.items()}
    workers = (worker for one in programs for worker in one.workers.values())
    calling = {one.module: one for one in workers if one.runs is not ir.Runs.ALONE}.values()
    called = {node.target for node in nodes if isinstance(node, ir.LibraryCall)}
    made = {node.worker or "Oban.Job" for node in nodes if isinstance(node, ir.NewJob)}
    return ir.Offers(
        ports,
        {owner: text for owner, copy in copies.items() if (text := copy.text())},
        tuple(ref for worker in calling for ref in worker.whole),
        tuple(sorted(ref for ref in called if ref.module == "Oban")),
        {name: index.exports(name, "new", 2) for name in sorted(made)},
        tuple(dict.fromkeys(key for one in programs for key in _open_settings(one.settings))),
    )


def _makes_atom(node: Node) -> bool:
    return isinstance(node, ir.LibraryCall | ir.PortCall) and node.target.name in _MAKE_ATOMS


def _query(copy: QueryCopy, port: ir.Port, queries: Mapping[ir.Ref, Query]) -> _Offer:
    try:
        return ir.CopiedQuery(port.ref.module, copy.add(queries[port.ref]))
    except Unprintable as obstacle:
        return ir.NotCallable(f"is a query that uses {obstacle}")


def _function(index: Index, port: ir.Port) -> _Offer:
    called = port.stands_for or port.ref
    module = index.module(called.module)
    function = module.function(called.name, called.arity) if module else None
    if function and function.is_private:
        return ir.NotCallable("is private")
    if str(called).startswith(UNBOUNDED):
        return ir.NotCallable("would let its caller run or read anything")
    return ir.Exported(called, is_guess=port.is_imported and function is None)


def _open_settings(settings: Mapping[str, Json]) -> Iterator[tuple[str, str]]:
    for application, keys in settings.items():
        assert isinstance(keys, dict)
        yield from ((application, key) for key, value in keys.items() if _is_open(value))


def _is_open(value: Json) -> bool:
    """Whether the project may lack what it takes to work the value out."""
    if isinstance(value, dict):
        return "$unknown" in value or "$env" in value or any(map(_is_open, value.values()))
    return isinstance(value, list) and any(map(_is_open, value))
