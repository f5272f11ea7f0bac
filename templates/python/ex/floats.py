"""Float."""

import math
import re
from collections.abc import Callable
from fractions import Fraction

from .chars import float_text
from .errors import argument_error, require
from .guards import is_binary, is_float, is_integer
from .inspection import inspect
from .values import Atom, Term, binary, raw

_FLOAT = re.compile(rb"[+-]?\d+(\.\d+)?([eE][+-]?\d+)?")


def parse(text: Term) -> Term:
    require(is_binary(text))
    found = _FLOAT.match(raw(text))
    if not found or math.isinf(value := float(found[0])):
        return Atom.error
    return value, binary(raw(text)[found.end() :])


def to_string(value: Term) -> str:
    require(is_float(value))
    return float_text(value)


def _to_precision(value: Term, precision: Term, whole: Callable[[Fraction], int]) -> float:
    """Works on the float's exact value: 5.5675 is a little below that, so rounds to 5.567."""
    require(is_float(value))
    if not (is_integer(precision) and 0 <= precision <= 15):
        raise argument_error(f"precision {inspect(precision)} is out of valid range of 0..15")
    if value == 0:
        return float(value)
    return float(whole(Fraction(value) * 10**precision) / 10**precision)


def round(value: Term, precision: Term = 0) -> float:
    result = _to_precision(
        value, precision, lambda exact: int(exact + Fraction(1 if exact > 0 else -1, 2))
    )
    # With no decimals Elixir goes through an integer, which has no negative zero.
    return result + 0.0 if precision == 0 else result


def floor(value: Term, precision: Term = 0) -> float:
    return _to_precision(value, precision, math.floor)


def ceil(value: Term, precision: Term = 0) -> float:
    result = _to_precision(value, precision, math.ceil)
    return math.copysign(result, value) if precision == 0 else result
