"""The types that Elixir's operators give."""

from oban2ojs import ir
from oban2ojs.ir import types as ty
from oban2ojs.ir.facts import COMPARISONS
from oban2ojs.ir.types import ANY, Type
from oban2ojs.passes.inference import lattice, parts
from oban2ojs.passes.inference.lattice import fits, join

_LARGEST_INT = 2**63


def constant_integer(value: ir.Expr) -> int | None:
    match value:
        case ir.Literal(number) if type(number) is int:
            return number
        case ir.Constant():
            return constant_integer(value.value)
        case ir.LibraryCall(("Kernel", "-", 1), (operand,)):
            return None if (number := constant_integer(operand)) is None else -number
        case ir.Binary("+" | "-" | "*" as operator, left, right) if value.type is ty.INT:
            return _folded(operator, left, right)
    return None


def _folded(operator: str, left: ir.Expr, right: ir.Expr) -> int | None:
    one = constant_integer(left)
    if one is None or (other := constant_integer(right)) is None:
        return None
    return one * other if operator == "*" else one + other if operator == "+" else one - other


def integer(number: int | None) -> Type:
    return ty.INT if number is not None and abs(number) < _LARGEST_INT else ty.INTEGER


def operation(operator: str, left: ir.Expr, right: ir.Expr) -> Type:
    if operator in COMPARISONS or operator in ("in", "=~"):
        return ty.BOOLEAN
    match operator:
        case "/":
            return ty.FLOAT
        case "<>":
            return ty.TEXT if is_text(left.type) and is_text(right.type) else ty.BINARY
        case "++":
            return _appended(left.type, right.type)
        case "--":
            return ty.List(parts.items(left.type))
        case "**":
            return ty.NUMBER
    found = arithmetic(left.type, right.type)
    return integer(_folded(operator, left, right)) if found is ty.INTEGER else found


def is_text(type: Type) -> bool:
    """Whether it is text if it is a binary at all."""
    return fits(lattice.meet(type, ty.BINARY), ty.TEXT)


def arithmetic(*operands: Type) -> Type:
    numbers = [lattice.meet(one, ty.NUMBER) for one in operands]
    if all(fits(one, ty.INTEGER) for one in numbers):
        return ty.INTEGER
    return ty.FLOAT if ty.FLOAT in numbers else ty.NUMBER


def _appended(left: Type, right: Type) -> Type:
    # `[] ++ x` is x, whatever that is.
    return ANY if lattice.is_unknown(right) else join(ty.List(parts.items(left)), right)
