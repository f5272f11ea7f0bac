"""The module attributes that can be Go constants. Any other is a method."""

from oban2ojs import ir
from oban2ojs.emit.go import syntax as go
from oban2ojs.emit.go import values
from oban2ojs.ir import types as ty
from oban2ojs.passes.inference.operator_types import constant_integer

# time.Duration overflows at 292 years.
LONGEST_SECONDS = 9_000_000_000
_MILLISECONDS = {"seconds": 1_000, "minutes": 60_000, "hours": 3_600_000}


def value_of(node: ir.Expr) -> go.Expr | None:
    """None unless Go can work it out as it compiles."""
    match node:
        case ir.Literal(str(text)):
            return values.concatenation(values.pieces(text))
        case ir.Literal(bool() | int() | float() as number):
            made = values.scalar(number)
            return made if isinstance(made, go.Literal) else None
        case ir.Atom(name) if not name.startswith("Elixir."):
            return values.atom(name)
        case ir.Binary("*", left, right) if node.type is ty.INT:
            one, other = value_of(left), value_of(right)
            return go.Binary("*", one, other, go.INT) if one and other else None
    return None


def is_duration(milliseconds: ir.Expr) -> bool:
    """Whether it is a constant that `time.Duration` can hold."""
    match milliseconds:
        case ir.LibraryCall((":timer", unit, 1), (count,)) if unit in _MILLISECONDS:
            amount, scale = constant_integer(count), _MILLISECONDS[unit]
        case _:
            amount, scale = constant_integer(milliseconds), 1
    return amount is not None and abs(amount) * scale < LONGEST_SECONDS * 1_000
