"""NaiveDateTime."""

from . import clock, duration
from .chars import text
from .errors import require
from .inspection import inspect
from .iso import DAY, need_calendar, position
from .plain_arguments import plain
from .values import Atom, Ok, Term, struct_name

_KIND = "NaiveDateTime"


def new(*fields: Term) -> Term:
    """From a Date and a Time, or from six or seven numbers."""
    if len(fields) == 2:
        require([*map(struct_name, fields)] == ["Date", "Time"])
        return clock.combine(*map(Ok, fields))
    return clock.combine(clock.build_date(*fields[:3]), clock.build_time(*(*fields, (0, 0))[3:7]))


def new_or_raise(*fields: Term) -> Term:
    return clock.unwrap(new(*fields), "build naive datetime")


def from_erl_or_raise(fields: Term) -> Term:
    require(isinstance(fields, tuple) and len(fields) == 2)
    require(all(isinstance(half, tuple) and len(half) == 3 for half in fields))
    return clock.unwrap(new(*fields[0], *fields[1]), f"convert {inspect(fields)} to naive datetime")


def to_erl(value: Term) -> Term:
    need_calendar(value, _KIND)
    date = value[Atom.year], value[Atom.month], value[Atom.day]
    return date, (value[Atom.hour], value[Atom.minute], value[Atom.second])


def universal_time() -> Term:
    return to_erl(utc_now())


def from_iso8601(written: Term) -> Term:
    return clock.parse(written, _KIND)[0]


def from_iso8601_or_raise(written: Term) -> Term:
    return clock.unwrap(from_iso8601(written), f"parse {inspect(written)} as naive datetime")


def utc_now(unit: Term = Atom.microsecond) -> Term:
    return clock.now(_KIND, unit)


@plain
def add(value: Term, amount: Term, unit: Term = Atom.second) -> Term:
    return clock.add(value, amount, unit, _KIND)


@plain
def diff(left: Term, right: Term, unit: Term = Atom.second) -> Term:
    return clock.diff(left, right, unit, _KIND)


@plain
def truncate(value: Term, unit: Term) -> Term:
    return clock.truncate(value, unit, _KIND)


@plain
def compare(left: Term, right: Term) -> Term:
    return clock.compare(left, right, _KIND)


@plain
def after(left: Term, right: Term) -> bool:
    return compare(left, right) is Atom.gt


@plain
def before(left: Term, right: Term) -> bool:
    return compare(left, right) is Atom.lt


@plain
def to_iso8601(value: Term, layout: Term = Atom.extended) -> str:
    return clock.to_iso8601(value, layout, _KIND)


@plain
def to_string(value: Term) -> str:
    return text(clock.convert(value, _KIND))


def shift(value: Term, units: Term) -> Term:
    return duration.shift(value, units, _KIND)


@plain
def to_date(value: Term) -> Term:
    return clock.convert(need_calendar(value, _KIND), "Date")


def to_time(value: Term) -> Term:
    return clock.convert(need_calendar(value, _KIND), "Time")


def beginning_of_day(value: Term) -> Term:
    start = position(value, "Date")
    return clock.at_position(start, _KIND, need_calendar(value, _KIND)[Atom.microsecond][1])


def end_of_day(value: Term) -> Term:
    digits = need_calendar(value, _KIND)[Atom.microsecond][1]
    return clock.at_position(position(value, "Date") + DAY - 10 ** (6 - digits), _KIND, digits)
