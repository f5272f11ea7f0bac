"""Decimal, in its default context.

Python's own `decimal` gives other exponents after a carry or a division, so this works on the
struct's integers. `digits` is the precision: 28, or 34 from Decimal 3.
"""

import builtins
import re
import sys
from decimal import Decimal
from typing import NamedTuple

from .chars import text, to_decimal
from .errors import NotPorted, Raised, argument_error, failure, require
from .guards import is_binary, is_integer
from .inspection import inspect
from .values import Atom, Ok, Struct, Term, binary, new_struct, raw, struct_name

DIGITS = 28
# Decimal 3 reads no larger exponent, and its results overflow or underflow about here.
_MOST_EXPONENT = 6144
_NUMBER = re.compile(rb"([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+))?")
_SPECIAL = re.compile(rb"([+-]?)(nan|infinity|inf(?!.{5}))", re.IGNORECASE | re.DOTALL)
_HALVES = (Atom.half_up, Atom.half_even, Atom.half_down)


class _Number(NamedTuple):
    sign: int
    coef: int
    exp: int

    @property
    def length(self) -> int:
        return Decimal(self.coef).adjusted() + 1

    def scaled(self, exp: int) -> int:
        """The signed coefficient at an exponent that is no larger."""
        return int(self.sign * self.coef * 10 ** (self.exp - exp))


def _struct(sign: int, coef: Term, exp: int) -> Struct:
    return new_struct("Decimal", sign=sign, coef=coef, exp=exp)


def _is_decimal(value: Term) -> bool:
    return struct_name(value) == "Decimal"


def _error(signal: Term, reason: str | None) -> Raised:
    return failure("Decimal.Error", signal=signal, reason=reason)


def _scan(written: Term, digits: int) -> Term:
    require(is_binary(written))
    data = raw(written)
    if found := _SPECIAL.match(data):
        coef: Term = Atom.NaN if found[2].lower() == b"nan" else Atom.inf
        exp = 0
    elif found := _NUMBER.match(data):
        _, whole, fraction, power = (part.decode() for part in found.groups(b""))
        coef, exp = int(Decimal(whole + fraction)), int(Decimal(power or 0)) - len(fraction)
        if _is_beyond_limits(_Number(1, coef, exp), digits):
            return Atom.error
    else:
        return Atom.error
    return _struct(-1 if found[1] == b"-" else 1, coef, exp), binary(data[found.end() :])


def _is_beyond_limits(number: _Number, digits: int) -> bool:
    is_large = number.length > digits or builtins.abs(number.exp) > _MOST_EXPONENT
    return digits != DIGITS and is_large


def _refuse_lone_e(scanned: Term, pattern: bytes, digits: int) -> Term:
    """Releases of Decimal 2 disagree about an `e` that no exponent follows."""
    if digits == DIGITS and scanned is not Atom.error and re.match(pattern, raw(scanned[1])):
        raise NotPorted("a Decimal with an `e` and no exponent")
    return scanned


def parse(written: Term, digits: int = DIGITS) -> Term:
    return _refuse_lone_e(_scan(written, digits), b"[eE]", digits)


def cast(value: Term, digits: int = DIGITS) -> Term:
    if is_binary(value):
        scanned = _refuse_lone_e(_scan(value, digits), rb"[eE]([+-]|\Z)", digits)
        return Atom.error if scanned is Atom.error or scanned[1] else Ok(scanned[0])
    if isinstance(value, float):
        value = from_float(value)
    elif is_integer(value):
        value = new(value)
    if not _is_decimal(value):
        return Atom.error
    coef = value[Atom.coef] if is_integer(value[Atom.coef]) else 0
    return Atom.error if _is_beyond_limits(_Number(1, coef, value[Atom.exp]), digits) else Ok(value)


def new(value: Term, digits: int = DIGITS) -> Term:
    if _is_decimal(value):
        return value
    if is_integer(value):
        return _struct(-1 if value < 0 else 1, builtins.abs(value), 0)
    require(is_binary(value))
    if not isinstance(result := cast(value, digits), Ok):
        raise _error(None, f"number parsing syntax: {inspect(value)}")
    _finite(result.value)
    return result.value


def from_float(value: Term) -> Term:
    require(isinstance(value, float))
    return new(text(value).replace(".0e", "e"))


def _finite(value: Term) -> _Number:
    require(_is_decimal(value))
    number = _Number(value[Atom.sign], value[Atom.coef], value[Atom.exp])
    if not is_integer(number.coef) or builtins.abs(number.exp) > 9999:
        raise NotPorted(f"a Decimal that is not finite, or has the exponent {number.exp}")
    return number


def _operand(value: Term, digits: int) -> _Number:
    if isinstance(value, float):
        raise argument_error(f"implicit conversion of {inspect(value)} to Decimal is not allowed")
    return _finite(new(value, digits))


def _shortened(number: _Number, places: int, mode: Term) -> _Number:
    """Without its last `places` digits."""
    unit = 10**places
    kept, rest = divmod(number.coef, unit)
    if mode in _HALVES and rest * 2 != unit:
        goes_up = rest * 2 > unit
    elif mode in _HALVES:
        goes_up = mode is Atom.half_up or (mode is Atom.half_even and kept % 2 == 1)
    elif mode in (Atom.ceiling, Atom.floor):
        goes_up = rest > 0 and (number.sign > 0) == (mode is Atom.ceiling)
    else:
        require(mode in (Atom.up, Atom.down))
        goes_up = mode is Atom.up
    return _Number(number.sign, kept + goes_up, number.exp + places)


def _result(number: _Number, digits: int) -> Term:
    if number.length > digits:
        number = _shortened(number, number.length - digits, Atom.half_up)
    if builtins.abs(number.exp + number.length - 1) >= _MOST_EXPONENT:
        raise NotPorted(f"a Decimal with the exponent {number.exp}")
    return _struct(*number)


def _sum(left: _Number, right: _Number, digits: int) -> Term:
    exp = builtins.min(left.exp, right.exp)
    total = left.scaled(exp) + right.scaled(exp)
    is_negative = total < 0 if total else left.sign == right.sign == -1
    return _result(_Number(-1 if is_negative else 1, builtins.abs(total), exp), digits)


def add(left: Term, right: Term, digits: int = DIGITS) -> Term:
    return _sum(_operand(left, digits), _operand(right, digits), digits)


def sub(left: Term, right: Term, digits: int = DIGITS) -> Term:
    first, second = _operand(left, digits), _operand(right, digits)
    return _sum(first, second._replace(sign=-second.sign), digits)


def mult(left: Term, right: Term, digits: int = DIGITS) -> Term:
    a, b = _operand(left, digits), _operand(right, digits)
    return _result(_Number(a.sign * b.sign, a.coef * b.coef, a.exp + b.exp), digits)


def _division(left: Term, right: Term, digits: int) -> tuple[_Number, _Number]:
    dividend, divisor = _operand(left, digits), _operand(right, digits)
    if divisor.coef:
        return dividend, divisor
    if dividend.coef:
        raise _error(Atom.division_by_zero, None)
    raise _error(Atom.invalid_operation, "0 / 0")


def div(left: Term, right: Term, digits: int = DIGITS) -> Term:
    a, b = _division(left, right, digits)
    # The quotient gains decimals until it is exact, or has one digit more than is kept.
    quotient, rest = divmod(a.coef, b.coef)
    exp = a.exp - b.exp
    while rest and quotient < 10**digits:
        digit, rest = divmod(rest * 10, b.coef)
        quotient, exp = quotient * 10 + digit, exp - 1
    return _result(_Number(a.sign * b.sign, quotient, exp), digits)


def _whole_quotient(a: _Number, b: _Number, digits: int) -> int:
    exp = builtins.min(a.exp, b.exp)
    quotient = builtins.abs(a.scaled(exp)) // builtins.abs(b.scaled(exp))
    if quotient > 10**digits:
        raise _error(Atom.invalid_operation, "integer division impossible, quotient too large")
    return quotient


def div_int(left: Term, right: Term, digits: int = DIGITS) -> Term:
    a, b = _division(left, right, digits)
    quotient = _whole_quotient(a, b, digits)
    return _struct(a.sign * b.sign, quotient, 0 if quotient else a.exp - b.exp)


def rem(left: Term, right: Term, digits: int = DIGITS) -> Term:
    a, b = _division(left, right, digits)
    if quotient := _whole_quotient(a, b, digits):
        whole = _struct(a.sign * b.sign, quotient, 0)
        return sub(_struct(*a), mult(_struct(*b), whole, digits), digits)
    if a.length > digits == DIGITS:
        raise NotPorted("a remainder that only some releases of Decimal 2 round")
    return _result(a, digits)


def abs(value: Term, digits: int = DIGITS) -> Term:
    return _result(_finite(value)._replace(sign=1), digits)


def negate(value: Term, digits: int = DIGITS) -> Term:
    number = _operand(value, digits)
    return _result(number._replace(sign=-number.sign), digits)


def normalize(value: Term, digits: int = DIGITS) -> Term:
    sign, coef, exp = _finite(value)
    while coef and coef % 10 == 0:
        coef, exp = coef // 10, exp + 1
    return _result(_Number(sign, coef, exp if coef else 0), digits)


def round(value: Term, places: Term = 0, mode: Term = Atom.half_up, digits: int = DIGITS) -> Term:
    number = _finite(normalize(_struct(*_operand(value, digits)), digits))
    require(is_integer(places))
    if builtins.abs(places) > _MOST_EXPONENT:
        raise NotPorted(f"a Decimal with {places} places")
    if number.exp < -places:
        return _result(_shortened(number, -places - number.exp, mode), digits)
    return _result(_Number(number.sign, builtins.abs(number.scaled(-places)), -places), digits)


def _order(left: Term, right: Term, digits: int) -> int:
    a, b = _operand(left, digits), _operand(right, digits)
    exp = builtins.min(a.exp, b.exp)
    return a.scaled(exp) - b.scaled(exp)


def compare(left: Term, right: Term, digits: int = DIGITS) -> Term:
    order = _order(left, right, digits)
    return Atom.eq if order == 0 else Atom.gt if order > 0 else Atom.lt


def eq(left: Term, right: Term, digits: int = DIGITS) -> bool:
    return _order(left, right, digits) == 0


def gt(left: Term, right: Term, digits: int = DIGITS) -> bool:
    return _order(left, right, digits) > 0


def gte(left: Term, right: Term, digits: int = DIGITS) -> bool:
    return _order(left, right, digits) >= 0


def lt(left: Term, right: Term, digits: int = DIGITS) -> bool:
    return _order(left, right, digits) < 0


def lte(left: Term, right: Term, digits: int = DIGITS) -> bool:
    return _order(left, right, digits) <= 0


def _extreme(left: Term, right: Term, direction: int, digits: int) -> Term:
    """Of two equal numbers, the sign and then the exponent decide."""
    a, b = _operand(left, digits), _operand(right, digits)
    order = _order(left, right, digits) or a.sign - b.sign or (a.exp - b.exp) * a.sign
    return _result(a if order * direction > 0 else b, digits)


def max(left: Term, right: Term, digits: int = DIGITS) -> Term:
    return _extreme(left, right, 1, digits)


def min(left: Term, right: Term, digits: int = DIGITS) -> Term:
    return _extreme(left, right, -1, digits)


def positive(value: Term) -> bool:
    number = _finite(value)
    return number.sign * number.coef > 0


def negative(value: Term) -> bool:
    number = _finite(value)
    return number.sign * number.coef < 0


def to_integer(value: Term) -> Term:
    number = _finite(value)
    exp = builtins.min(number.exp, 0)
    whole, rest = divmod(number.scaled(exp), 10**-exp)
    if rest:
        raise argument_error(f"cannot convert {inspect(value)} without losing precision")
    return whole


def to_float(value: Term) -> float:
    number = _finite(value)
    if not number.coef:
        return 0.0
    nearest = float(to_decimal(value))
    if not sys.float_info.min < builtins.abs(nearest) < sys.float_info.max:
        raise NotPorted("a Decimal beyond the range of a float")
    # Decimal takes a whole number of 53 bits for a tie, and rounds it to even.
    if number.exp == 0 and number.coef.bit_length() == 53:
        return nearest + number.sign * (number.coef % 2)
    return nearest


def to_string(value: Term, style: Term = Atom.scientific) -> str:
    sign, coef, exp = _finite(value)
    if style is Atom.raw:
        return text(_struct(sign, coef, 0)) + (f"E{exp}" if exp else "")
    if style is Atom.normal:
        plain = f"{to_decimal(value):f}"
        return plain if coef else plain + "0" * exp
    require(style is Atom.scientific)
    return text(value)
