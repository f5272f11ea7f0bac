"""How Ecto casts, dumps and loads dates and times. Each gives `MISSING` for what it cannot take."""

import re

from ..ex import clock, datetimes, integers
from ..ex.errors import argument_error
from ..ex.guards import is_binary, is_integer, is_pair
from ..ex.inspection import inspect
from ..ex.iso import UTC_FIELDS
from ..ex.values import MISSING, Atom, Ok, Struct, Term, binary, raw, struct_name
from .schemas import ecto_version

# The struct of each type that has a time of day.
CLOCKS = {
    "time": "Time",
    "time_usec": "Time",
    "naive_datetime": "NaiveDateTime",
    "naive_datetime_usec": "NaiveDateTime",
    "utc_datetime": "DateTime",
    "utc_datetime_usec": "DateTime",
}
_DATE = ("year", "month", "day")
_TIME = ("hour", "minute")
_SHORT_TIME = re.compile(rb"(..):(..)", re.DOTALL)
_SHORT_DATETIME = re.compile(rb"(....)-(..)-(..)[ T](..):(..)", re.DOTALL)


def whole_number(value: Term) -> Term:
    """An integer, or the one that a short string spells, or nil."""
    if is_binary(value) and len(raw(value)) < 32:
        match integers.parse(value):
            case (number, ""):
                return number
    return value if is_integer(value) else None


def _value(result: Term) -> Term:
    return result.value if isinstance(result, Ok) else MISSING


def _parts(value: Term, names: tuple[str, ...], others: tuple[str, ...] = ()) -> list[Term] | None:
    """These entries of a map, if it has all of `names` as strings or all as atoms."""
    for form in (str, Atom) if isinstance(value, dict) else ():
        if all(form(name) in value for name in names):
            return [value.get(form(name)) for name in names + others]
    return None


def _is_blank(value: Term, names: tuple[str, ...]) -> bool:
    """Whether it is a form that nobody filled in."""
    return _parts(value, names) in ([""] * len(names), [None] * len(names))


def _with_precision(kind: str, value: Term) -> Term:
    if value is None or value is MISSING:
        return value
    microsecond = (value[Atom.microsecond][0], 6) if kind.endswith("_usec") else (0, 0)
    if value[Atom.microsecond] == microsecond:
        return value
    return Struct(CLOCKS[kind], value | {Atom.microsecond: microsecond})


def _in_utc(naive: Term) -> Term:
    if naive is None or naive is MISSING:
        return naive
    return Struct("DateTime", naive | UTC_FIELDS)


def _wall_clock(value: Term) -> Term:
    """Before 3.14, Ecto took a DateTime's fields as they stand, whatever its zone."""
    is_shifted = struct_name(value) == "DateTime" and ecto_version() >= (3, 14)
    return _cast_utc(value) if is_shifted else value


def cast_date(value: Term) -> Term:
    if is_binary(value):
        if (date := _value(clock.parse(value, "Date")[0])) is not MISSING:
            return date
        value = _value(clock.parse(value, "NaiveDateTime")[0])
    if _is_blank(value, _DATE):
        return None
    numbers = [whole_number(one) for one in _parts(_wall_clock(value), _DATE) or [None]]
    return MISSING if None in numbers else _value(clock.build_date(*numbers))


def _cast_time(value: Term) -> Term:
    parts: list[Term] | None
    if is_binary(value):
        if not (short := _SHORT_TIME.fullmatch(raw(value))):
            return _value(clock.parse(value, "Time")[0])
        parts = [*map(binary, short.groups()), None, None]
    elif _is_blank(value, _TIME):
        return None
    elif (parts := _parts(value, _TIME, ("second", "microsecond"))) is None:
        return MISSING
    hour, minute, second, fraction = map(whole_number, parts)
    if is_pair(parts[3]) and "hour" not in value and Atom.second in value:
        fraction = tuple(map(whole_number, parts[3]))
    if hour is None or minute is None or (is_pair(fraction) and None in fraction):
        return MISSING
    return _value(clock.build_time(hour, minute, second or 0, fraction or (0, 0)))


def _before_common_era(value: Term) -> Term:
    if value is MISSING:
        return value
    return Struct(struct_name(value), value | {Atom.year: -value[Atom.year]})


def _cast_naive(value: Term) -> Term:
    if not is_binary(value):
        if _is_blank(value, _DATE + _TIME):
            return None
        date, time = cast_date(value), _cast_time(_wall_clock(value))
        is_whole = isinstance(date, Struct) and isinstance(time, Struct)
        return Struct("NaiveDateTime", date | time) if is_whole else MISSING
    if raw(value).startswith(b"-"):
        return _before_common_era(_cast_naive(value[1:]))
    if short := _SHORT_DATETIME.fullmatch(raw(value)):
        year, month, day, hour, minute = (whole_number(binary(one)) for one in short.groups())
        if not isinstance(date := clock.build_date(year, month, day), Ok):
            return MISSING
        return _value(clock.combine(date, clock.build_time(hour, minute, 0, (0, 0))))
    return _value(clock.parse(value, "NaiveDateTime")[0])


def _cast_utc(value: Term) -> Term:
    if struct_name(value) == "DateTime":
        if value[Atom.time_zone] == "Etc/UTC":
            return value
        return _value(
            datetimes.from_unix(datetimes.to_unix(value, Atom.microsecond), Atom.microsecond)
        )
    if is_binary(value):
        if raw(value).startswith(b"-"):
            return _before_common_era(_cast_utc(value[1:]))
        if (parsed := datetimes.from_iso8601(value))[0] is Atom.ok:
            return parsed[1]
    return _in_utc(_cast_naive(value))


def cast_clock(kind: str, value: Term) -> Term:
    caster = {"Time": _cast_time, "NaiveDateTime": _cast_naive, "DateTime": _cast_utc}
    return _with_precision(kind, caster[CLOCKS[kind]](value))


def _need_utc(kind: str, value: Term) -> None:
    if struct_name(value) == "DateTime" and value[Atom.time_zone] != "Etc/UTC":
        raise argument_error(
            f':{kind} expects the time zone to be "Etc/UTC", got `{inspect(value)}`'
        )


def dump_clock(kind: str, value: Term) -> Term:
    if struct_name(value) != CLOCKS[kind]:
        return MISSING
    _need_utc(kind, value)
    if kind.endswith("_usec"):
        if value[Atom.microsecond][1] != 6:
            raise argument_error(f":{kind} expects microsecond precision, got: {inspect(value)}")
    elif value[Atom.microsecond] != (0, 0):
        raise argument_error(f":{kind} expects microseconds to be empty, got: {inspect(value)}")
    return value


def load_clock(kind: str, value: Term) -> Term:
    given, wanted = struct_name(value), CLOCKS[kind]
    if given != wanted and {given, wanted} != {"NaiveDateTime", "DateTime"}:
        return MISSING
    _need_utc(kind, value)
    if given != wanted:
        value = _in_utc(value) if wanted == "DateTime" else datetimes.to_naive(value)
    return _with_precision(kind, value)


def now(kind: str) -> Term:
    return _with_precision(kind, clock.now(CLOCKS[kind]))
