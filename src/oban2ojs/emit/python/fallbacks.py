"""`a || b`, which the IR spreads over statements when `b` must wait, as one expression again."""

from dataclasses import replace
from typing import Any

from oban2ojs import ir
from oban2ojs.emit.python.scope import Scope, is_plain_key
from oban2ojs.ir.facts import children, is_pure, type_of, walk

# These evaluate all their parts, from left to right.
_IN_ORDER = (ir.Call, ir.PortCall, ir.LibraryCall, ir.ListOf, ir.TupleOf, ir.MapOf, ir.Default)
_MOST_NODES = 60


def folded(scope: Scope, block: ir.Block) -> list[ir.Statement]:
    done: list[ir.Statement] = []
    reads_left: dict[ir.Var, int] = {}  # of each variable that a fold has assigned
    for statement in block:
        if isinstance(statement, ir.Declare):
            continue  # Python has nothing to print for it.
        done.append(statement)
        match done[-2:]:
            case [
                ir.Assign(var, first),
                ir.If(ir.Not(ir.Truthy(tested, False)), [ir.Assign(same, fallback)], []),
            ] if var is tested is same and _can_fold(scope, var, first, fallback):
                done[-2:] = [ir.Assign(var, ir.Default(first, fallback))]
                reads_left[var] = reads_left.get(var, var.uses) - 1
            case [
                ir.Assign(var, first),
                ir.If(ir.Truthy(tested, False), [ir.Return(same)], [ir.Return(fallback)]),
            ] if var is tested is same and var.synthetic and _can_fold(scope, var, first, fallback):
                # A recursive function's last call has to stay in tail position.
                if var.uses == 2 and not scope.hands_over:
                    done[-2:] = [ir.Return(ir.Default(first, fallback))]
            case [ir.Assign(var), _] if var in reads_left:
                _inline_temporaries(scope, done, reads_left)
    return done


def is_harmless(scope: Scope, first: ir.Expr, fallback: ir.Expr) -> bool:
    """Whether, once `first` has a value, evaluating `fallback` cannot be noticed."""
    while isinstance(first, ir.Default):
        first = first.value
    match fallback:
        case ir.LibraryCall(("Access" | "Map", "get", 2), [subject, key]) if is_plain_key(key):
            if scope.is_dict(subject) and is_pure(subject):
                return True
            match first:
                case ir.LibraryCall(fallback.target, [ir.Var() as earlier, ir.Literal(str())]):
                    return earlier is subject and type_of(key) is ir.Type.STRING
                case ir.LibraryCall(("Map", "get", _), [ir.Var() as earlier, *_]):
                    return earlier is subject and fallback.target.module == "Map"
    return is_pure(fallback)


def _can_fold(scope: Scope, var: ir.Var, first: ir.Expr, fallback: ir.Expr) -> bool:
    nodes = list(walk([fallback]))
    if any(isinstance(node, ir.Closure | ir.Hole) for node in (first, *nodes)) or var in nodes:
        return False
    if not _is_short(ir.Default(first, fallback)):
        return False
    if isinstance(first, ir.Var) or is_harmless(scope, first, fallback):
        return True
    # It needs a lambda, which would have to copy each variable of a loop.
    return scope.in_loop.isdisjoint(scope.name(node) for node in nodes if isinstance(node, ir.Var))


def _inline_temporaries(
    scope: Scope, done: list[ir.Statement], reads_left: dict[ir.Var, int]
) -> None:
    """Puts back into the last statement the values that were only held to keep their order."""
    while True:
        match done[-2:]:
            case [ir.Assign(var, value), ir.Assign() | ir.Evaluate() | ir.Return() as last] if (
                var.synthetic
                and var not in scope.matched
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
    if not isinstance(whole, _IN_ORDER):
        return None
    parts: list[Any] = [whole.value] if isinstance(whole, ir.Default) else children(whole)
    for part in parts:
        if var in walk([part]):
            inner = _substituted(part, var, value)
            return inner and _replaced(whole, part, inner)
        if not is_pure(part):
            break
    return None


def _replaced(node: Any, old: ir.Expr, new: ir.Expr) -> Any:
    def swap(field: Any) -> Any:
        if type(field) is tuple:
            return tuple(map(swap, field))
        return new if field is old else field

    return replace(node, **{name: swap(field) for name, field in vars(node).items()})
