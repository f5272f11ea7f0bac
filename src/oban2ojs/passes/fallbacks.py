"""Makes one expression of `a || b`, for a target that can put `b` off inside an expression.

Lowering spreads it over statements whenever `b` must wait, which is the form that Go prints.
The result has no Declare, since a variable may be folded away.
"""

from dataclasses import replace
from typing import Any, NamedTuple

from oban2ojs import ir
from oban2ojs.ir.bindings import bindings
from oban2ojs.ir.facts import BLOCK_FIELDS, Node, children, is_pure, kind_of, walk
from oban2ojs.ir.rewrite import map_children
from oban2ojs.passes.known import Known, is_plain_key

_CHOICES = (ir.Default, ir.OrElse)
# These evaluate all their parts, from left to right.
_IN_ORDER = (ir.Call, ir.PortCall, ir.LibraryCall, ir.ListOf, ir.TupleOf, ir.MapOf)
_MOST_NODES = 60


class _Around(NamedTuple):
    """What encloses a block."""

    known: Known
    in_loop: frozenset[str] = frozenset()  # the variables that the loops around it assign
    keeps_tail_calls: bool = False


def with_fallbacks_folded(function: ir.Function, known: Known) -> ir.Function:
    changing = [*function.params, *(var for var, _ in bindings(function.body))]
    in_loop = frozenset(var.name for var in changing if function.loops)
    return replace(
        function, body=_block(_Around(known, in_loop, function.recursive), function.body)
    )


def is_harmless(known: Known, first: ir.Expr, fallback: ir.Expr) -> bool:
    """Whether, once `first` has a value, evaluating `fallback` cannot be noticed."""
    while isinstance(first, _CHOICES):
        first = first.value
    match fallback:
        case ir.LibraryCall(("Access" | "Map", "get", 2), [subject, key]) if is_plain_key(key):
            if known.is_dict(subject) and is_pure(subject):
                return True
            match first:
                case ir.LibraryCall(fallback.target, [ir.Var() as earlier, ir.Literal(str())]):
                    return earlier is subject and kind_of(key) is ir.Kind.STRING
                case ir.LibraryCall(("Map", "get", _), [ir.Var() as earlier, *_]):
                    return earlier is subject and fallback.target.module == "Map"
    return is_pure(fallback)


def _block(around: _Around, block: ir.Block) -> ir.Block:
    return tuple(_inside(around, statement) for statement in _folded(around, block))


def _inside(around: _Around, node: Any) -> Any:
    """Folds the blocks that a statement holds."""
    match node:
        case ir.Assign(var, ir.Closure() as closure):
            return ir.Assign(
                var, replace(closure, body=_block(_Around(around.known), closure.body))
            )
        case ir.Loop():
            changing = (var.name for var, _ in bindings([node]))
            around = around._replace(in_loop=around.in_loop.union(changing))
        case ir.Try():
            around = around._replace(keeps_tail_calls=False)

    def in_branch(child: Node) -> Node:
        is_branch = isinstance(child, ir.Clause | ir.Rescue | ir.Catch)
        return _inside(around, child) if is_branch else child

    own = {
        name: _block(around, getattr(node, name)) for name in BLOCK_FIELDS if hasattr(node, name)
    }
    return replace(map_children(node, in_branch), **own) if own else node


def _folded(around: _Around, block: ir.Block) -> list[ir.Statement]:
    done: list[ir.Statement] = []
    reads_left: dict[ir.Var, int] = {}  # of each variable that a fold has assigned
    for statement in block:
        if isinstance(statement, ir.Declare):
            continue
        done.append(statement)
        match done[-2:]:
            case [
                ir.Assign(var, first),
                ir.If(ir.Not(ir.Truthy(tested, False)), [ir.Assign(same, fallback)], []),
            ] if var is tested is same and _can_fold(around, var, first, fallback):
                done[-2:] = [ir.Assign(var, ir.OrElse(first, fallback))]
                reads_left[var] = reads_left.get(var, var.uses) - 1
            case [
                ir.Assign(var, first),
                ir.If(ir.Truthy(tested, False), [ir.Return(same)], [ir.Return(fallback)]),
            ] if (
                var is tested is same and var.synthetic and _can_fold(around, var, first, fallback)
            ):
                if var.uses == 2 and not around.keeps_tail_calls:
                    done[-2:] = [ir.Return(ir.OrElse(first, fallback))]
            case [ir.Assign(var), _] if var in reads_left:
                _inline_temporaries(around.known, done, reads_left)
    return done


def _can_fold(around: _Around, var: ir.Var, first: ir.Expr, fallback: ir.Expr) -> bool:
    nodes = list(walk([fallback]))
    if any(isinstance(node, ir.Closure | ir.Hole) for node in (first, *nodes)) or var in nodes:
        return False
    if not _is_short(ir.OrElse(first, fallback)):
        return False
    if isinstance(first, ir.Var) or is_harmless(around.known, first, fallback):
        return True
    # The fallback would become a closure, which would have to copy each variable of a loop.
    return around.in_loop.isdisjoint(node.name for node in nodes if isinstance(node, ir.Var))


def _inline_temporaries(
    known: Known, done: list[ir.Statement], reads_left: dict[ir.Var, int]
) -> None:
    """Puts back into the last statement the values that were only held to keep their order."""
    while True:
        match done[-2:]:
            case [ir.Assign(var, value), ir.Assign() | ir.Evaluate() | ir.Return() as last] if (
                var.synthetic
                and var not in known.matched
                and reads_left.get(var, 0 if var.mutable else var.uses) == 1
                and not isinstance(value, ir.Closure | ir.Hole)
                and (joined := _substituted(last.value, var, value))
                and _is_short(joined)
            ):
                done[-2:] = [replace(last, value=joined)]
            case _:
                return


def _is_short(value: ir.Expr) -> bool:
    return sum(1 for _ in walk([value])) <= _MOST_NODES


def _substituted(whole: ir.Expr, var: ir.Var, value: ir.Expr) -> ir.Expr | None:
    """None unless `whole` reads the variable before it does anything that could be noticed."""
    if whole is var:
        return value
    if not isinstance(whole, _IN_ORDER + _CHOICES):
        return None
    parts: list[Any] = [whole.value] if isinstance(whole, _CHOICES) else children(whole)
    for part in parts:
        if var in walk([part]):
            inner = _substituted(part, var, value)
            return inner and _replaced(whole, part, inner)
        if not is_pure(part):
            break
    return None


def _replaced(node: ir.Expr, old: ir.Expr, new: ir.Expr) -> ir.Expr:
    return map_children(node, lambda child: new if child is old else child)
