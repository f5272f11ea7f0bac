"""How the translated code uses each port: the fields that it reads, and what it rescues."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, TypeAlias

from oban2ojs import ir
from oban2ojs.ir.facts import Node, children
from oban2ojs.passes.expectations import Need, Path, Step

ANY_EXCEPTION = "_"
_Tree: TypeAlias = "dict[Step, _Tree]"


def fields_read(needs: Mapping[Path, set[Need]]) -> tuple[str, ...]:
    """As Elixir patterns, such as `{:ok, %{user: %{email: _}}}`."""
    tree: _Tree = {}
    for path, found in needs.items():
        for need in found:
            kind: Literal["atom", "string"] = "string" if need.kind == "strings" else "atom"
            for key in need.keys:
                branch = tree
                for step in (*path, Step(kind, key)):
                    branch = branch.setdefault(step, {})
    return tuple(_shapes(tree))


def _shapes(tree: _Tree) -> Iterator[str]:
    entries = []
    for step in sorted(tree):
        inner = " | ".join(_shapes(tree[step])) or "_"
        if step.kind == "each":
            yield f"[{inner}]"
        elif step.kind == "element":
            before = [f":{step.name}" if step.name else "_", *["_"] * step.position][
                : step.position
            ]
            yield f"{{{', '.join([*before, inner])}}}"
        else:
            entries.append(
                f"{step.name}: {inner}" if step.kind == "atom" else f'"{step.name}" => {inner}'
            )
    if entries:
        yield f"%{{{', '.join(entries)}}}"


def rescued_around(functions: Iterable[ir.Function]) -> dict[ir.Ref, set[str]]:
    """For each port, the exceptions that some caller rescues, however many calls up."""
    calls = [(one.ref, *call) for one in functions for call in _calls(one.body)]
    around: dict[ir.Ref, set[str]] = defaultdict(set)
    is_settled = False
    while not is_settled:
        is_settled = True
        for caller, callee, rescued in calls:
            if new := (rescued | around[caller]) - around[callee]:
                around[callee] |= new
                is_settled = False
    return around


def _calls(body: ir.Block) -> Iterator[tuple[ir.Ref, frozenset[str]]]:
    pending: list[tuple[Node, frozenset[str]]] = [(node, frozenset()) for node in body]
    while pending:
        node, rescued = pending.pop()
        if isinstance(node, ir.Call | ir.PortCall):
            yield node.target, rescued
        guarded: ir.Block = ()
        inside = rescued
        if isinstance(node, ir.Try):
            modules = (name for one in node.rescues for name in one.modules or [ANY_EXCEPTION])
            guarded, inside = node.body, rescued.union(modules)
        pending += ((one, inside if one in guarded else rescued) for one in children(node))
