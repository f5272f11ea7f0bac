"""Arithmetic that takes numbers only and never yields an infinity."""

import math
import operator
import sys
from collections.abc import Callable

from .errors import arithmetic_error, bad_argument
from .guards import is_integer, is_number
from .values import Term

# Elixir prints and parses integers of any length; Python stops at 4,300 digits unless told.
sys.set_int_max_str_digits(0)


def calculate(operation: Callable[..., Term], *operands: Term) -> Term:
    if not all(map(is_number, operands)):
        raise arithmetic_error()
    try:
        result = operation(*operands)
    except (ArithmeticError, ValueError):
        raise arithmetic_error() from None
    if isinstance(result, float) and not math.isfinite(result):
        raise arithmetic_error()
    return result


def add(left: Term, right: Term) -> Term:
    if type(left) is type(right) is int:
        return left + right
    return calculate(operator.add, left, right)


def subtract(left: Term, right: Term) -> Term:
    if type(left) is type(right) is int:
        return left - right
    return calculate(operator.sub, left, right)


def multiply(left: Term, right: Term) -> Term:
    return calculate(operator.mul, left, right)


def divide(left: Term, right: Term) -> Term:
    return calculate(lambda dividend, divisor: float(dividend) / float(divisor), left, right)


def negate(value: Term) -> Term:
    return calculate(operator.neg, value)


def positive(value: Term) -> Term:
    return calculate(operator.pos, value)


def div(left: Term, right: Term) -> Term:
    """Integer division toward zero, where Python's `//` rounds down."""
    if not (is_integer(left) and is_integer(right) and right):
        raise arithmetic_error()
    quotient = abs(left) // abs(right)
    return quotient if (left < 0) == (right < 0) else -quotient


def rem(left: Term, right: Term) -> Term:
    """The remainder with the sign of `left`, where Python's `%` has that of `right`."""
    return -div(left, right) * right + left


def _number(value: Term) -> Term:
    if not is_number(value):
        raise bad_argument(1, "not a number")
    return value


def absolute(value: Term) -> Term:
    return -value if _number(value) < 0 else value


def trunc(value: Term) -> Term:
    return math.trunc(_number(value))


def floor(value: Term) -> Term:
    return math.floor(_number(value))


def ceil(value: Term) -> Term:
    return math.ceil(_number(value))


def rounded(value: Term) -> Term:
    """Halves go away from zero, where Python's `round` goes to the even neighbour."""
    whole = trunc(value)
    if abs(value - whole) < 0.5:
        return whole
    return whole + (1 if value > 0 else -1)
