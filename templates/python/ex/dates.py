"""Date."""

import calendar

from . import clock, duration
from .chars import text
from .errors import argument_error, require
from .guards import is_integer
from .inspection import inspect
from .iso import DAY, day_number, need_calendar, new_date, position
from .plain_arguments import plain
from .values import MISSING, Atom, Term, new_struct

_KIND = "Date"
_WEEKDAYS = (
    Atom.monday,
    Atom.tuesday,
    Atom.wednesday,
    Atom.thursday,
    Atom.friday,
    Atom.saturday,
    Atom.sunday,
)


def new(year: Term, month: Term, day: Term) -> Term:
    return clock.build_date(year, month, day)


def new_or_raise(year: Term, month: Term, day: Term) -> Term:
    return clock.unwrap(new(year, month, day), "build date")


def utc_today() -> Term:
    return clock.convert(clock.now("NaiveDateTime"), _KIND)


def from_erl_or_raise(fields: Term) -> Term:
    require(isinstance(fields, tuple) and len(fields) == 3)
    return clock.unwrap(new(*fields), f"convert {inspect(fields)} to date")


def to_erl(value: Term) -> Term:
    need_calendar(value, _KIND)
    return value[Atom.year], value[Atom.month], value[Atom.day]


def from_iso8601(written: Term) -> Term:
    return clock.parse(written, _KIND)[0]


def from_iso8601_or_raise(written: Term) -> Term:
    return clock.unwrap(from_iso8601(written), f"parse {inspect(written)} as date")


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
def add(value: Term, days: Term) -> Term:
    require(is_integer(days))
    return clock.at_position(position(value, _KIND) + days * DAY, _KIND, 0)


@plain
def diff(left: Term, right: Term) -> int:
    return (position(left, _KIND) - position(right, _KIND)) // DAY


def range(first: Term, last: Term, step: Term = MISSING) -> Term:
    days = diff(last, first)
    if step is MISSING:
        step = 1 if days >= 0 else -1
    if not (is_integer(step) and step):
        raise argument_error("the step of a date range must be a non-zero integer")
    return new_struct(
        "Date.Range",
        first=clock.convert(first, _KIND),
        last=clock.convert(last, _KIND),
        first_in_iso_days=day_number(first),
        last_in_iso_days=day_number(last),
        step=step,
    )


def day_of_week(value: Term, starting_on: Term = Atom.default) -> int:
    require(starting_on is Atom.default or starting_on in _WEEKDAYS)
    first = 0 if starting_on is Atom.default else _WEEKDAYS.index(starting_on)
    # The year 0 began on a Saturday.
    return (position(value, _KIND) // DAY + 5 - first) % 7 + 1


def beginning_of_week(value: Term, starting_on: Term = Atom.default) -> Term:
    return add(value, 1 - day_of_week(value, starting_on))


def end_of_week(value: Term, starting_on: Term = Atom.default) -> Term:
    return add(value, 7 - day_of_week(value, starting_on))


def days_in_month(value: Term) -> int:
    year, month, _ = to_erl(value)
    return clock.days_in_month(year, month)


def beginning_of_month(value: Term) -> Term:
    year, month, _ = to_erl(value)
    return new_date(year, month, 1)


def end_of_month(value: Term) -> Term:
    return add(beginning_of_month(value), days_in_month(value) - 1)


def day_of_year(value: Term) -> int:
    return diff(value, new_date(to_erl(value)[0], 1, 1)) + 1


def quarter_of_year(value: Term) -> int:
    return int(to_erl(value)[1] + 2) // 3


def leap_year(value: Term) -> bool:
    return calendar.isleap(to_erl(value)[0])
