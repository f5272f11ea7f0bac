"""Erlang's :math and :rand, and the `**` operator."""

import math
import random

from .arithmetic import calculate
from .errors import bad_argument, require
from .guards import is_integer, is_number
from .values import MISSING, Term


def _apply(function: Term, *operands: Term) -> float:
    for position, operand in enumerate(operands, 1):
        if not is_number(operand):
            raise bad_argument(position, "not a number")
    return float(calculate(function, *operands))


def ceil(value: Term) -> float:
    return _apply(lambda number: math.copysign(math.ceil(number), number), value)


def floor(value: Term) -> float:
    return _apply(lambda number: math.copysign(math.floor(number), number), value)


def fmod(dividend: Term, divisor: Term) -> float:
    return _apply(math.fmod, dividend, divisor)


def pi() -> float:
    return math.pi


def pow(base: Term, exponent: Term) -> float:
    return _apply(math.pow, base, exponent)


def sqrt(value: Term) -> float:
    return _apply(math.sqrt, value)


def power(base: Term, exponent: Term) -> Term:
    require(is_number(base) and is_number(exponent))
    if is_integer(base) and is_integer(exponent) and exponent >= 0:
        return base**exponent
    return pow(base, exponent)


def uniform(limit: Term = MISSING) -> Term:
    if limit is MISSING:
        return random.random()
    require(is_integer(limit) and limit >= 1)
    return random.randint(1, limit)
