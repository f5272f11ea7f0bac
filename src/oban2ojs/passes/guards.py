"""Rewrites a guard that may raise as one that tests its operands' types first."""

from functools import reduce

from oban2ojs import ir
from oban2ojs.ir.facts import COMPARISONS, Node, conjuncts, is_pure, kind_of
from oban2ojs.ir.rewrite import rewrite
from oban2ojs.stdlib import library

# For each kind of parameter: the test that a value is one, and the type that needs no test.
_CHECKS = {
    "list": ("is_list", ir.Kind.LIST),
    "map": ("is_map", ir.Kind.MAP),
    "tuple": ("is_tuple", ir.Kind.TUPLE),
    "binary": ("is_binary", ir.Kind.STRING),
    "int": ("is_integer", ir.Kind.INTEGER),
}


def with_safe_guards(function: ir.Function) -> ir.Function:
    def change(node: Node) -> Node:
        return (isinstance(node, ir.Attempt) and _without_raising(node.test)) or node

    return rewrite(function, change)


def _without_raising(guard: ir.Expr) -> ir.Expr | None:
    """In a chain of `and`, to raise is the same as to be false. None for any other guard."""
    if isinstance(guard, ir.Logic) and guard.operator == "or" and _never_raises(guard.left):
        right = _without_raising(guard.right)
        return right and ir.Logic("or", guard.left, right)
    tests: list[ir.Expr] = []
    for test in conjuncts(guard):
        is_comparison = isinstance(test, ir.Binary) and test.operator in COMPARISONS
        for side in (
            (test.left, test.right) if isinstance(test, ir.Binary) and is_comparison else (test,)
        ):
            if not _never_raises(side) and not _protect(side, tests):
                return None
        tests.append(test)
    return reduce(lambda left, right: ir.Logic("and", left, right), tests)


def bounds(value: ir.Expr) -> tuple[ir.Expr, ir.Expr] | None:
    """The ends of a range that counts up from one constant to another."""
    match value:
        case ir.LibraryCall(("Range", "new", 2), [first, last]):
            low, high = _integer(first), _integer(last)
            if low is not None and high is not None and low <= high:
                return first, last
    return None


def tested_integers(test: ir.Expr) -> list[ir.Expr]:
    """The variables that hold integers if the test is true."""
    return [
        part.args[0]
        for part in conjuncts(test)
        if isinstance(part, ir.LibraryCall)
        and part.target == ("Kernel", "is_integer", 1)
        and isinstance(part.args[0], ir.Var)
        and part.args[0].kind is ir.Kind.ANY
    ]


def _integer(value: ir.Expr) -> int | None:
    value = _constant(value)
    return value.value if isinstance(value, ir.Literal) and type(value.value) is int else None


def _constant(value: ir.Expr) -> ir.Expr:
    return _constant(value.value) if isinstance(value, ir.Constant) else value


def _never_raises(test: ir.Expr) -> bool:
    match test:
        case ir.Logic(_, left, right):
            return _never_raises(left) and _never_raises(right)
        case ir.Not(operand):
            return _never_raises(operand)
        case ir.Binary("in", item, collection) if bounds(_constant(collection)):
            return is_pure(item)
        case ir.LibraryCall(("Kernel", "is_struct" | "is_exception", 2), [subject, ir.Atom()]):
            return is_pure(subject)
        case ir.LibraryCall(("Kernel", "is_function", 2), [subject, arity]):
            return is_pure(subject) and _integer(arity) in range(256)
    return is_pure(test)


def _protect(value: ir.Expr, tests: list[ir.Expr]) -> bool:
    """Adds the test after which `value` cannot raise, if there is one."""
    match value:
        case ir.LibraryCall(called, [ir.Var() | ir.JobField() as subject, *rest]):
            kinds = [parameter.kind for parameter in library.entry(called).parameters]
        case _:
            return False
    if not kinds or kinds[0] not in _CHECKS:
        return False
    for kind, arg in zip(kinds[1:], rest, strict=True):
        if not (_integer(arg) if kind == "divisor" else is_pure(arg)):
            return False
    check, certain = _CHECKS[kinds[0]]
    target = ir.Ref("Kernel", check, 1)
    is_known = kind_of(subject) is certain or any(
        isinstance(test, ir.LibraryCall) and (test.target, test.args) == (target, (subject,))
        for test in tests
    )
    if not is_known:
        tests.append(ir.LibraryCall(target, (subject,), ir.Kind.BOOLEAN))
    return True
