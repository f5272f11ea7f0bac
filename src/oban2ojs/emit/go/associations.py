"""Which associations of a new struct need not be written as not loaded.

One that is left out is nil in Go, and not loaded again when Elixir gets the struct.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from oban2ojs import ir
from oban2ojs.ir.facts import Node, is_not_loaded, walk


def unread(functions: Iterable[ir.Function]) -> set[ir.Expr]:
    """Those whose name no handler reads that the struct can reach."""
    nodes: dict[str, list[Node]] = defaultdict(list)
    for function in functions:
        nodes[function.ref.module] += walk(function.body)
    calling = {
        module
        for caller, own in nodes.items()
        for node in own
        if isinstance(node, ir.Call) and node.target.module != caller
        for module in (caller, node.target.module)
    }
    shared = {name for module in calling for name in _names_read(nodes.get(module, []))}
    with_ecto = {module for module, own in nodes.items() if any(map(_is_ectos, own))}
    found: set[ir.Expr] = set()
    for module, own in nodes.items():
        read = shared if module in calling else set(_names_read(own))
        # The project's own Repo and changesets read them all.
        neighbours = calling if module in calling else [module]
        meets_ecto = not with_ecto.isdisjoint(neighbours)
        to_ports = {one for node in own if isinstance(node, ir.PortCall) for one in node.args}
        found.update(
            value
            for node in own
            if isinstance(node, ir.MapOf)
            for key, value in node.entries
            if is_not_loaded(value) and isinstance(key, ir.Atom)
            if node in to_ports or not (meets_ecto or key.name in read)
        )
    return found


def _is_ectos(node: Node) -> bool:
    return isinstance(node, ir.LibraryCall) and node.target.module.startswith("Ecto")


def _names_read(nodes: Iterable[Node]) -> Iterator[str]:
    for node in nodes:
        match node:
            case ir.Field(_, name):
                yield name
            case ir.MapPattern(entries):
                yield from (key.name for key, _ in entries if isinstance(key, ir.Atom))
            case ir.LibraryCall(("Map", _, _), (_, *given)):
                yield from (one.name for one in walk(given) if isinstance(one, ir.Atom))
