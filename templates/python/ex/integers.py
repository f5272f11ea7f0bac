"""Integer."""

import math
import re

from .errors import argument_error, arithmetic_error, bad_argument, require
from .guards import is_binary, is_integer
from .inspection import inspect
from .values import Atom, Term, binary, raw

_DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"


def _is_base(base: Term) -> bool:
    return is_integer(base) and 2 <= base <= len(_DIGITS)


def parse(text: Term, base: Term = 10) -> Term:
    if not _is_base(base):
        raise argument_error(f"invalid base {inspect(base)}")
    require(is_binary(text))
    found = re.match(f"[+-]?[{_DIGITS[:base]}]+".encode(), raw(text), re.IGNORECASE)
    return (int(found[0], base), binary(raw(text)[found.end() :])) if found else Atom.error


def to_string(value: Term, base: Term = 10) -> str:
    if not is_integer(value):
        raise bad_argument(1, "not an integer")
    if not _is_base(base):
        raise bad_argument(2, "not an integer in the range 2 through 36")
    sign = "-" if value < 0 else ""
    return sign + "".join(_DIGITS[digit] for digit in digits(abs(value), base))


def digits(value: Term, base: Term = 10) -> list[Term]:
    require(is_integer(value) and is_integer(base) and base >= 2)
    found, rest = [], abs(value)
    while rest:
        rest, digit = divmod(rest, base)
        found.append(-digit if value < 0 else digit)
    return found[::-1] or [0]


def undigits(items: Term, base: Term = 10) -> Term:
    require(isinstance(items, list) and is_integer(base) and base >= 2)
    total = 0
    for digit in items:
        require(is_integer(digit))
        if digit >= base:
            raise argument_error(f"invalid digit {digit} in base {base}")
        total = total * base + digit
    return total


def _divmod(dividend: Term, divisor: Term) -> Term:
    if not (is_integer(dividend) and is_integer(divisor) and divisor):
        raise arithmetic_error()
    return divmod(dividend, divisor)


def floor_div(dividend: Term, divisor: Term) -> Term:
    return _divmod(dividend, divisor)[0]


def mod(dividend: Term, divisor: Term) -> Term:
    return _divmod(dividend, divisor)[1]


def gcd(left: Term, right: Term) -> Term:
    require(is_integer(left) and is_integer(right))
    return math.gcd(left, right)


def pow(base: Term, exponent: Term) -> Term:
    require(is_integer(base) and is_integer(exponent))
    if exponent < 0:
        raise arithmetic_error()
    return base**exponent


def is_even(value: Term) -> bool:
    return is_integer(value) and value % 2 == 0


def is_odd(value: Term) -> bool:
    return is_integer(value) and value % 2 == 1
