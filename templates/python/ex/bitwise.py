"""Bitwise."""

from .errors import arithmetic_error, failure
from .guards import is_integer
from .values import Term

# Erlang's integers end near this many bits.
_WIDEST = 1 << 25


def _integer(value: Term) -> Term:
    if not is_integer(value):
        raise arithmetic_error()
    return value


def band(left: Term, right: Term) -> Term:
    return _integer(left) & _integer(right)


def bor(left: Term, right: Term) -> Term:
    return _integer(left) | _integer(right)


def bxor(left: Term, right: Term) -> Term:
    return _integer(left) ^ _integer(right)


def bnot(value: Term) -> Term:
    return ~_integer(value)


def bsl(value: Term, count: Term) -> Term:
    if _integer(count) < 0 or _integer(value) == 0:
        return _integer(value) >> abs(count)
    if count > _WIDEST:
        raise failure("SystemLimitError", message="a system limit has been reached")
    return value << count


def bsr(value: Term, count: Term) -> Term:
    return bsl(value, -_integer(count))
