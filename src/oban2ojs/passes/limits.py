"""Finds a function that one of the targets could not print or compile.

Lowering makes a hole of it, so that it is among the findings. A printer has no limit of its own.
"""

from typing import NamedTuple

from oban2ojs import ir
from oban2ojs.ir.facts import Node, children, leaves, walk

TOO_DEEP = "code that is nested too deeply"

# Python compiles 100 levels of indentation, of which 20 may be loops and tries.
_MOST_INDENTS = 90
_MOST_LOOPS = 18
_LOOPS: dict[type, int] = {ir.Loop: 1, ir.Try: 2, ir.Rescue: 1, ir.Catch: 1}
# It parses 200 open brackets, and a level of an expression opens up to three.
_MOST_LEVELS = 64
# A chain of `else if`, `and` or `+` is a tree as deep as it is long, here and in each compiler.
_MOST_BRANCHES = 300
_MOST_TERMS = 1_000
_TWO_INDENTS = (ir.Destructure, ir.Try)
_CHAINED = (ir.Interpolation, ir.BinaryOf)


class _Depth(NamedTuple):
    indents: int = 0
    loops: int = 0
    levels: int = 0
    branches: int = 0


_LIMITS = _Depth(_MOST_INDENTS, _MOST_LOOPS, _MOST_LEVELS, _MOST_BRANCHES)


def exceeded(code: tuple[Node, ...]) -> str | None:
    """What is wrong with a function's body or a value, as a hole would say it."""
    pending = [(node, _Depth()) for node in code]
    while pending:
        node, depth = pending.pop()
        if isinstance(node, ir.Var | ir.Literal | ir.Atom):
            continue
        depth = _within(node, depth)
        if any(have > most for have, most in zip(depth, _LIMITS, strict=True)):
            return TOO_DEEP
        if _terms(node) > _MOST_TERMS:
            return (
                f"a pattern, a string or a `case` with more than the limit of {_MOST_TERMS:,} parts"
            )
        chained = node.otherwise if isinstance(node, ir.If) and len(node.otherwise) == 1 else ()
        for child in children(node):
            is_elif = isinstance(child, ir.If) and child in chained
            pending.append((child, depth._replace(indents=depth.indents - 1) if is_elif else depth))
    return None


def _within(node: Node, depth: _Depth) -> _Depth:
    indents, loops, levels, branches = depth
    if isinstance(node, ir.Closure):
        return _Depth(indents + 1, loops, levels + 1, branches)
    if isinstance(node, ir.Expr | ir.Pattern):
        return _Depth(indents, loops, levels + 1, branches)
    if isinstance(node, ir.Assign | ir.Return | ir.Evaluate):
        return depth
    indents += 1 + isinstance(node, _TWO_INDENTS)
    return _Depth(indents, loops + _LOOPS.get(type(node), 0), levels, branches + 1)


def _terms(node: Node) -> int:
    if isinstance(node, ir.Match):
        return sum(not leaves(clause.body) for clause in node.clauses)
    if isinstance(node, ir.Clause | ir.Destructure):
        heads = node.patterns if isinstance(node, ir.Clause) else (node.pattern,)
        return sum(1 for _ in walk(heads))
    return len(node.parts) if isinstance(node, _CHAINED) else 0
