"""What Date, Time, NaiveDateTime and DateTime share: units, arithmetic and ISO 8601."""

import calendar
import re
import time

from . import zones
from .errors import NotPorted, argument_error, require
from .guards import is_integer
from .inspection import inspect
from .iso import (
    DAY,
    SECOND,
    UTC_FIELDS,
    calendar_text,
    date_of_day,
    need_calendar,
    new_date,
    new_time,
    position,
)
from .values import Atom, Error, Ok, Struct, Term, raw

UNIX_EPOCH = 719_528 * DAY
_PER_SECOND = {
    Atom.second: 1,
    Atom.millisecond: 10**3,
    Atom.microsecond: 10**6,
    Atom.nanosecond: 10**9,
    Atom.native: 10**9,
}
_SECONDS_IN = {Atom.minute: 60, Atom.hour: 3600, Atom.day: 86_400}
_DIGITS = {Atom.second: 0, Atom.millisecond: 3, Atom.microsecond: 6}
_DATE = rb"(?P<year>[+-]?\d{4})-(?P<month>\d\d)-(?P<day>\d\d)"
_TIME = (
    rb"(?P<hour>\d\d):(?P<minute>\d\d):(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?"
    rb"(?P<offset>Z|(?!-00:00)[+-](?:[01]\d|2[0-3])(?::?[0-5]\d)?)?"
)
_FORMATS = {"Date": _DATE, "Time": rb"T?" + _TIME, "NaiveDateTime": _DATE + rb"[T ]" + _TIME}


def per_second(unit: Term) -> int:
    if is_integer(unit) and unit > 0:
        return int(unit)
    if not (isinstance(unit, Atom) and unit in _PER_SECOND):
        raise argument_error(f"unsupported time unit, got {inspect(unit)}")
    return _PER_SECOND[unit]


def at_position(microseconds: int, kind: str, digits: int) -> Struct:
    """The inverse of `position`. A DateTime is in UTC."""
    days, rest = divmod(microseconds, DAY)
    seconds, fraction = divmod(rest, SECOND)
    clock = new_time(seconds // 3600, seconds // 60 % 60, seconds % 60, (fraction, digits))
    if kind == "Time":
        return clock
    date = date_of_day(days)
    if abs(date[Atom.year]) > 9999:
        raise NotPorted("a year beyond 9999")
    if kind == "Date":
        return date
    return Struct(kind, date | clock | (UTC_FIELDS if kind == "DateTime" else {}))


def convert(value: Term, kind: str) -> Struct:
    """The Date, Time or NaiveDateTime inside `value`."""
    microseconds = position(value, kind)
    return at_position(microseconds, kind, 0 if kind == "Date" else value[Atom.microsecond][1])


def in_zone(instant: int, zone: str, digits: int) -> Struct:
    wall_clock = at_position(instant + zones.offset_at(instant, zone), "DateTime", digits)
    return Struct("DateTime", wall_clock | zones.fields_at(instant, zone))


def now(kind: str, unit: Term = Atom.microsecond) -> Term:
    return truncate(at_position(UNIX_EPOCH + time.time_ns() // 1000, kind, 6), unit, kind)


def add(value: Term, amount: Term, unit: Term, kind: str) -> Term:
    require(is_integer(amount))
    start = position(value, kind)
    if isinstance(unit, Atom) and unit in _SECONDS_IN:
        amount, unit = amount * _SECONDS_IN[unit], Atom.second
    end, digits = start + amount * SECOND // per_second(unit), value[Atom.microsecond][1]
    if kind == "DateTime":
        return in_zone(end, value[Atom.time_zone], digits)
    return at_position(end, kind, digits)


def diff(left: Term, right: Term, unit: Term, kind: str) -> Term:
    if isinstance(unit, Atom) and unit in _SECONDS_IN:
        seconds = diff(left, right, Atom.second, kind)
        return abs(seconds) // _SECONDS_IN[unit] * (-1 if seconds < 0 else 1)
    first, second = position(left, kind), position(right, kind)
    return first * per_second(unit) // SECOND - second * per_second(unit) // SECOND


def compare(left: Term, right: Term, kind: str) -> Term:
    difference = position(left, kind) - position(right, kind)
    return Atom.eq if difference == 0 else Atom.gt if difference > 0 else Atom.lt


def truncate(value: Term, unit: Term, kind: str) -> Term:
    require(isinstance(unit, Atom) and unit in _DIGITS)
    fraction, digits = need_calendar(value, kind)[Atom.microsecond]
    kept = fraction - fraction % 10 ** (6 - _DIGITS[unit])
    whole = value if kind == "DateTime" else convert(value, kind)
    return Struct(kind, whole | {Atom.microsecond: (kept, min(digits, _DIGITS[unit]))})


def days_in_month(year: int, month: int) -> int:
    return calendar.monthrange(year % 400 + 400, month)[1]


def build_date(year: Term, month: Term, day: Term) -> Term:
    require(all(map(is_integer, (year, month, day))))
    if abs(year) <= 9999 and 1 <= month <= 12 and 1 <= day <= days_in_month(year, month):
        return Ok(new_date(year, month, day))
    return Error(Atom.invalid_date)


def build_time(hour: Term, minute: Term, second: Term, microsecond: Term) -> Term:
    fraction = (microsecond, 6) if is_integer(microsecond) else microsecond
    require(isinstance(fraction, tuple) and len(fraction) == 2)
    fields = (hour, minute, second, *fraction)
    require(all(map(is_integer, fields)))
    if all(0 <= field < end for field, end in zip(fields, (24, 60, 60, SECOND, 7), strict=True)):
        return Ok(new_time(hour, minute, second, fraction))
    return Error(Atom.invalid_time)


def combine(*results: Term) -> Term:
    """The first error, or the one struct, or a NaiveDateTime of a date and a time."""
    for result in results:
        if isinstance(result, Error):
            return result
    if len(results) == 1:
        return results[0]
    return Ok(Struct("NaiveDateTime", results[0].value | results[1].value))


def parse(text: Term, kind: str) -> tuple[Term, int | None]:
    """The result for a Date, Time or NaiveDateTime, and the offset in seconds if one is written."""
    require(isinstance(text, str | bytes))
    if not (found := re.fullmatch(_FORMATS[kind], raw(text))):
        return Error(Atom.invalid_format), None
    results = []
    if kind != "Time":
        results.append(build_date(*map(int, found.group("year", "month", "day"))))
    if kind == "Date":
        return results[0], None
    digits = (found["fraction"] or b"")[:6]
    hour, minute, second = map(int, found.group("hour", "minute", "second"))
    results.append(build_time(hour, minute, second, (int(digits.ljust(6, b"0")), len(digits))))
    return combine(*results), _offset(found["offset"])


def _offset(written: bytes | None) -> int | None:
    if written is None:
        return None
    hours, minutes = divmod(int(written[1:].replace(b":", b"").ljust(4, b"0")), 100)
    return (hours * 3600 + minutes * 60) * (-1 if written.startswith(b"-") else 1)


def unwrap(result: Term, attempt: str) -> Term:
    """What the `!` form of a function returns or raises."""
    if isinstance(result, Error):
        raise argument_error(f"cannot {attempt}, reason: {inspect(result.reason)}")
    return result.value


def to_iso8601(value: Term, layout: Term, kind: str) -> str:
    require(layout in (Atom.extended, Atom.basic))
    whole = need_calendar(value, kind) if kind == "DateTime" else convert(value, kind)
    text = calendar_text(whole, "T")
    return text if layout is Atom.extended else re.sub(r"(?<=\d)-(?!\d\d:)|:", "", text)
