"""Where a body assigns its variables."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from oban2ojs import ir
from oban2ojs.ir.facts import Node, children, kind_of

_BIND_NOTHING = frozenset(ir.Expr.__args__) | {ir.Return, ir.Evaluate, ir.Raise}


class Binding(NamedTuple):
    var: ir.Var
    value: ir.Expr | ir.Pattern | None  # what its type can be told from, if anything


def bindings(nodes: Iterable[Node]) -> Iterator[Binding]:
    """Each assignment outside closures, in order."""
    pending = list(nodes)[::-1]
    while pending:
        node = pending.pop()
        match node:
            case _ if type(node) in _BIND_NOTHING:
                continue
            case ir.Assign(var, ir.OrElse(first, fallback)) if var.mutable:
                yield from bindings([ir.Assign(var, first), ir.Assign(var, fallback)])
            case ir.Assign(var, value):
                yield Binding(var, value)
            case ir.Match((ir.Var() as var, *_)) | ir.Destructure(ir.Var() as var) if node.value:
                yield Binding(var, node.value)
            case ir.Collect(var):
                yield Binding(var, ir.ListOf(()))
            case ir.Capture(var, pattern):
                yield Binding(var, pattern)
            case ir.ListPattern(items, ir.Capture(var)):
                yield Binding(var, node)
                pending += items[::-1]
                continue
            case ir.Loop(var, source):
                # A list that is walked as it stands gives its item type to the variable.
                yield Binding(var, var if kind_of(source) is ir.Kind.LIST else None)
            case ir.Rescue(_, ir.Var() as var):
                yield Binding(var, None)
            case ir.Catch(kind, var):
                yield from (Binding(kind, None), Binding(var, None))
        pending += children(node)[::-1]
