"""Decides where a target's own operator gives Elixir's answer."""

from typing import Literal, NamedTuple

from oban2ojs import ir
from oban2ojs.ir import Kind
from oban2ojs.ir.facts import kind_of

_NUMBERS = (Kind.INTEGER, Kind.FLOAT)
_ORDERINGS = ("<", "<=", ">", ">=")


class Target(NamedTuple):
    """What a language's own operators do."""

    has_big_integers: bool  # so `+`, `-` and `*` cannot overflow
    mixes_numbers: bool  # it compares integers, floats and booleans with each other by value
    orders_by_bytes: bool  # as Elixir orders strings
    compares_collections: bool


class Operand(NamedTuple):
    """What a target knows of a value, which depends on how it holds that value."""

    type: Kind = Kind.ANY
    is_constant: bool = False  # a literal or an atom
    is_empty: bool = False  # `[]` or `%{}`
    is_zero_or_one: bool = False
    is_nil: bool = False


# Only one value is ever `identical` to an atom, nil, true or false.
Equality = Literal["identical", "equal"]


def negated(operator: str) -> str | None:
    """For `!=` and `!==`, the operator that they are the opposite of."""
    return "=" + operator[1:] if operator in ("!=", "!==") else None


def is_native(target: Target, operator: str, left: Kind, right: Kind) -> bool:
    """For arithmetic and for the orderings."""
    if operator in ("+", "-", "*"):
        return target.has_big_integers and left is right is Kind.INTEGER
    if operator not in _ORDERINGS:
        return False
    if left is right is Kind.STRING:
        return target.orders_by_bytes
    if target.mixes_numbers:
        return left in _NUMBERS and right in _NUMBERS
    return left is right is Kind.INTEGER


def equality(target: Target, operator: str, other: Kind, known: Operand) -> Equality | None:
    """How to compare a value of the type `other` with `known`, for `==` or `===`."""
    if known.is_nil or (known.is_constant and known.type in (Kind.ATOM, Kind.BOOLEAN)):
        return "identical"
    if known.is_empty:
        return "equal" if target.compares_collections else None
    if known.type not in _NUMBERS:
        is_exact = known.type is Kind.STRING or other is known.type is Kind.ATOM
        return "equal" if is_exact else None
    if target.mixes_numbers:
        # Its 1 equals 1.0, as `==` wants, but also true.
        is_exact = operator == "==" and known.is_constant and not known.is_zero_or_one
        return "equal" if is_exact or other is known.type else None
    is_exact = operator == "===" and known.is_constant
    return "equal" if is_exact or other is known.type is Kind.INTEGER else None


def describe(value: ir.Expr) -> Operand:
    """For a target that holds a value as the IR gives it."""
    kind = kind_of(value)
    match value:
        case ir.Literal(constant):
            return Operand(kind, True, is_zero_or_one=constant in (0, 1), is_nil=constant is None)
        case ir.Atom():
            return Operand(kind, True)
        case ir.ListOf((), None) | ir.MapOf((), None):
            return Operand(kind, is_empty=True)
    return Operand(kind)
