"""A guard that may raise, rewritten as one that tests its operands' types first."""

from functools import reduce

from oban2ojs import ir
from oban2ojs.ir.facts import COMPARISONS, is_pure, type_of

# The one type that each of these takes without raising.
_TAKES = {
    "length": ("is_list", ir.Type.LIST),
    "map_size": ("is_map", ir.Type.MAP),
    "tuple_size": ("is_tuple", ir.Type.TUPLE),
    "byte_size": ("is_binary", ir.Type.STRING),
    "is_map_key": ("is_map", ir.Type.MAP),
    "rem": ("is_integer", ir.Type.INTEGER),
    "div": ("is_integer", ir.Type.INTEGER),
}


def without_raising(guard: ir.Expr) -> ir.Expr | None:
    """In a chain of `and`, to raise is the same as to be false. None for any other guard."""
    if isinstance(guard, ir.Logic) and guard.operator == "or" and _never_raises(guard.left):
        right = without_raising(guard.right)
        return right and ir.Logic("or", guard.left, right)
    tests: list[ir.Expr] = []
    for test in _conjuncts(guard):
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
        for part in _conjuncts(test)
        if isinstance(part, ir.LibraryCall)
        and part.target == ("Kernel", "is_integer", 1)
        and isinstance(part.args[0], ir.Var)
        and part.args[0].type is ir.Type.ANY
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


def _conjuncts(test: ir.Expr) -> list[ir.Expr]:
    if isinstance(test, ir.Logic) and test.operator == "and":
        return _conjuncts(test.left) + _conjuncts(test.right)
    return [test]


def _protect(value: ir.Expr, tests: list[ir.Expr]) -> bool:
    """Adds the test after which `value` cannot raise, if there is one."""
    match value:
        case ir.LibraryCall(("Kernel", name, _), [ir.Var() | ir.JobField() as subject, *rest]):
            # A key may be anything, and a divisor any integer but 0.
            is_fit = is_pure if name == "is_map_key" else _integer
            if name not in _TAKES or not all(map(is_fit, rest)):
                return False
        case _:
            return False
    check, kind = _TAKES[name]
    target = ir.Ref("Kernel", check, 1)
    is_known = type_of(subject) is kind or any(
        isinstance(test, ir.LibraryCall) and (test.target, test.args) == (target, (subject,))
        for test in tests
    )
    if not is_known:
        tests.append(ir.LibraryCall(target, (subject,), ir.Type.BOOLEAN))
    return True
