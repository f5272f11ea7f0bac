"""Numbers, comparisons, type tests, strings and atoms."""

import math
import operator
import posixpath
import re
from collections.abc import Callable
from functools import partial

from oban2ojs.elixir import literals
from oban2ojs.elixir import values as v
from oban2ojs.elixir.library.table import Context, builtin, exact


def _is_number(value: v.Value) -> bool:
    return v.is_integer(value) or isinstance(value, float)


def _numeric(function: Callable[..., v.Value], *args: v.Value) -> v.Value:
    if not all(map(_is_number, args)):
        raise TypeError
    result = function(*args)
    if isinstance(result, complex) or (isinstance(result, float) and not math.isfinite(result)):
        raise ArithmeticError
    return result


def _div(dividend: int, divisor: int) -> int:
    quotient = abs(operator.index(dividend)) // abs(operator.index(divisor))
    return quotient if (dividend < 0) == (divisor < 0) else -quotient


def _power(base: float, exponent: float) -> v.Value:
    if abs(exponent) > 1024:
        raise OverflowError
    return base**exponent


def round_half_away(number: float) -> int:
    whole = math.trunc(number)
    return whole + int(math.copysign(1, number)) if abs(number - whole) >= 0.5 else whole


_ARITHMETIC: dict[str, Callable[..., v.Value]] = {
    "+": lambda first, second=0: first + second,
    "-": lambda first, second=None: -first if second is None else first - second,
    "*": operator.mul,
    "/": operator.truediv,
    "**": _power,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "div": _div,
    "rem": lambda dividend, divisor: dividend - divisor * _div(dividend, divisor),
    "abs": abs,
    "min": min,
    "max": max,
    "trunc": math.trunc,
    "round": round_half_away,
    "floor": math.floor,
    "ceil": math.ceil,
    "Integer.pow": _power,
    "Integer.mod": operator.mod,
    **dict.fromkeys(("Bitwise.bsl", "<<<"), lambda number, shift: number << min(shift, 2048)),
    ":math.pow": math.pow,
    ":math.sqrt": math.sqrt,
    ":math.exp": math.exp,
    ":math.log": math.log,
    ":math.log2": math.log2,
    ":timer.seconds": lambda count: count * 1000,
    ":timer.minutes": lambda count: count * 60_000,
    ":timer.hours": lambda count: count * 3_600_000,
    ":timer.hms": lambda hours, minutes, seconds: ((hours * 60 + minutes) * 60 + seconds) * 1000,
}
for _name, _function in _ARITHMETIC.items():
    exact(_name)(partial(_numeric, _function))


def _compare(
    strict: bool, wanted: bool, context: Context, left: v.Value, right: v.Value
) -> v.Value:
    same = v.equal(left, right, strict=strict)
    return context.unknown if same is None else same is wanted


for _name in ("==", "!=", "===", "!=="):
    builtin(_name)(partial(_compare, len(_name) == 3, _name[0] == "="))


@builtin("!", "not")
def _not(context: Context, value: v.Value) -> v.Value:
    truth = v.truth(value)
    return context.unknown if truth is None else not truth


def _is(accepts: Callable[[v.Value], bool], context: Context, value: v.Value) -> v.Value:
    return v.each(
        value, lambda one: context.unknown if isinstance(one, v.Runtime) else accepts(one)
    )


_TYPE_TESTS: dict[str, Callable[[v.Value], bool]] = {
    "is_nil": lambda value: value is None,
    "is_atom": lambda value: value is None or isinstance(value, bool | v.Atom),
    "is_boolean": lambda value: isinstance(value, bool),
    "is_integer": v.is_integer,
    "is_float": lambda value: type(value) is float,
    "is_number": _is_number,
    "is_binary": lambda value: isinstance(value, str),
    "is_list": lambda value: isinstance(value, list),
    "is_tuple": lambda value: isinstance(value, tuple | v.Quoted),
    "is_map": lambda value: isinstance(value, dict | v.Moment | range),
}
for _name, _test in _TYPE_TESTS.items():
    builtin(_name)(partial(_is, _test))


def _atom_name(value: v.Value) -> str:
    if not isinstance(value, v.Atom):
        raise TypeError
    return value.name


@exact("to_string", "Atom.to_string", "Integer.to_string")
def _text(value: v.Value) -> str:
    if (text := literals.text(value)) is None:
        raise TypeError
    return text


@exact("inspect")
def _inspect(value: v.Value) -> str:
    name = _atom_name(value)
    if not name.startswith("Elixir."):
        raise ValueError
    return name.removeprefix("Elixir.")


@exact("String.to_atom", "String.to_existing_atom")
def _to_atom(text: str) -> v.Value:
    return v.atom(_text(str.__str__(text)))


@exact("String.to_integer")
def _to_integer(text: str) -> int:
    if not str.lstrip(text, "+-").isdecimal():
        raise ValueError
    return int(text)


@exact("Enum.join")
def _join(items: list[v.Value], separator: str = "") -> str:
    _check_length(len(items) * len(separator))
    return str.join(separator, map(_text, list.copy(items)))


def _check_length(length: int) -> None:
    """Called before a string is built, since it could take all the memory there is."""
    if length > v.MAX_TEXT:
        raise OverflowError


@exact("String.duplicate")
def _duplicate(text: str, count: int) -> str:
    _check_length(len(text) * operator.index(count))
    return str.__mul__(text, count)


@exact("String.replace")
def _replace(text: str, old: str, new: str) -> str:
    _check_length(str.count(text, old) * len(new))
    return str.replace(text, old, new)


@exact("Module.concat", "Module.safe_concat")
def _concat(*parts: v.Value) -> v.Value:
    names = map(_text, parts[0] if isinstance(parts[0], list) else parts)
    return v.module_atom(".".join(name.removeprefix("Elixir.") for name in names if name))


@exact("Module.split")
def _split_module(module: v.Value) -> v.Value:
    return _inspect(module).split(".")


@exact("Macro.underscore")
def underscore(name: v.Value) -> str:
    words = re.sub(
        r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", _text(name).removeprefix("Elixir.")
    )
    return words.lower().replace(".", "/")


@exact("Path.join")
def _join_path(*parts: v.Value) -> str:
    first, *rest = map(_text, parts[0] if isinstance(parts[0], list) else parts)
    return posixpath.join(first, *(part.lstrip("/") for part in rest))


exact("String.split")(lambda text, separator: str.split(text, str.__str__(separator)))
exact("<>")(lambda left, right: "".join((left, right)))
exact("String.downcase")(str.lower)
exact("String.upcase")(str.upper)
exact("String.trim")(lambda text: str.strip(text))
