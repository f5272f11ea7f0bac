"""A guard that may raise, rewritten as one that tests its operands' types first."""

from functools import reduce

from oban2ojs.model import ir
from oban2ojs.model.ir_facts import COMPARISONS, is_pure, type_of

# The one type that each of these takes without raising.
_TAKES = {
    "length": ("is_list", ir.Type.LIST),
    "map_size": ("is_map", ir.Type.MAP),
    "tuple_size": ("is_tuple", ir.Type.TUPLE),
    "byte_size": ("is_binary", ir.Type.STRING),
    "rem": ("is_integer", ir.Type.INTEGER),
    "div": ("is_integer", ir.Type.INTEGER),
}


def without_raising(guard: ir.Expr) -> ir.Expr | None:
    """In a chain of `and`, to raise is the same as to be false. None for any other guard."""
    tests: list[ir.Expr] = []
    for test in _conjuncts(guard):
        is_comparison = isinstance(test, ir.Binary) and test.operator in COMPARISONS
        for side in (
            (test.left, test.right) if isinstance(test, ir.Binary) and is_comparison else (test,)
        ):
            if not is_pure(side) and not _protect(side, tests):
                return None
        tests.append(test)
    return reduce(lambda left, right: ir.Logic("and", left, right), tests)


def _conjuncts(test: ir.Expr) -> list[ir.Expr]:
    if isinstance(test, ir.Logic) and test.operator == "and":
        return _conjuncts(test.left) + _conjuncts(test.right)
    return [test]


def _protect(value: ir.Expr, tests: list[ir.Expr]) -> bool:
    """Adds the test after which `value` cannot raise, if there is one."""
    match value:
        case ir.LibraryCall(("Kernel", name, _), [ir.Var() | ir.JobField() as subject, *rest]):
            divides_safely = all(
                isinstance(by, ir.Literal) and type(by.value) is int and by.value for by in rest
            )
            if name not in _TAKES or not divides_safely:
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
