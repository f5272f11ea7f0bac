"""Finds a function that one of the targets could not print or compile.

Lowering makes a hole of it, so that it is among the findings. A printer has no limit of its own.
"""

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
_ATOMIC = (ir.Var, ir.Literal, ir.Atom)
_BRACKETED = frozenset((*ir.Expr.__args__, *ir.Pattern.__args__))
_ONE_LINE = (ir.Assign, ir.Return, ir.Evaluate)
_TWO_INDENTS = (ir.Destructure, ir.Try)
_CHAINED = (ir.Interpolation, ir.BinaryOf)


def exceeded(code: tuple[Node, ...]) -> str | None:
    """What is wrong with a function's body or a value, as a hole would say it."""
    pending = [(node, 0, 0, 0, 0) for node in code]
    while pending:
        node, indents, loops, levels, branches = pending.pop()
        kind = type(node)
        if kind in _ATOMIC:
            continue
        if kind in _BRACKETED:
            indents += kind is ir.Closure
            levels += 1
        elif kind not in _ONE_LINE:
            indents += 1 + (kind in _TWO_INDENTS)
            loops += _LOOPS.get(kind, 0)
            branches += 1
        if (
            indents > _MOST_INDENTS
            or loops > _MOST_LOOPS
            or levels > _MOST_LEVELS
            or branches > _MOST_BRANCHES
        ):
            return TOO_DEEP
        if _terms(node) > _MOST_TERMS:
            return (
                f"a pattern, a string or a `case` with more than the limit of {_MOST_TERMS:,} parts"
            )
        chained = node.otherwise if isinstance(node, ir.If) and len(node.otherwise) == 1 else ()
        for child in children(node):
            is_elif = child in chained and isinstance(child, ir.If)
            pending.append((child, indents - is_elif, loops, levels, branches))
    return None


def _terms(node: Node) -> int:
    if isinstance(node, ir.Match):
        return sum(not leaves(clause.body) for clause in node.clauses)
    if isinstance(node, (ir.Clause, ir.Destructure)):
        heads = node.patterns if isinstance(node, ir.Clause) else (node.pattern,)
        return sum(1 for _ in walk(heads))
    return len(node.parts) if isinstance(node, _CHAINED) else 0
