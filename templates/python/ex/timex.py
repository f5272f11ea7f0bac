"""Timex 3.7, for a Date, a NaiveDateTime or a DateTime."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec

from . import clock, dates, datetimes
from . import strftime as calendar
from .errors import NotPorted, argument_error, protocol_error
from .guards import is_integer, is_keyword, need_options
from .inspection import inspect
from .iso import DAY, SECOND, new_date, new_time, position
from .order import same
from .values import MISSING, Atom, Error, Ok, Struct, Term, new_struct, struct_name

_Rest = ParamSpec("_Rest")
_KINDS = ("Date", "NaiveDateTime", "DateTime")
_INVALID = Error(Atom.invalid_date)
_CLOCK_UNITS = {
    "hours": 3600 * SECOND,
    "minutes": 60 * SECOND,
    "seconds": SECOND,
    "milliseconds": 1000,
    "microseconds": 1,
}
_DATE_UNITS = ("years", "months", "weeks", "days")
_LENGTHS = _CLOCK_UNITS | {"days": DAY, "weeks": 7 * DAY}


def _is_moment(value: Term) -> bool:
    if struct_name(value) in _KINDS and value[Atom.year] > 0:
        return True
    if isinstance(value, dict | tuple | Atom):
        raise NotPorted(f"Timex with {inspect(value)}")
    return False


def _of_moment(
    function: Callable[Concatenate[Term, _Rest], Term],
) -> Callable[Concatenate[Term, _Rest], Term]:
    @wraps(function)
    def checked(value: Term, /, *rest: _Rest.args, **named: _Rest.kwargs) -> Term:
        return function(value, *rest, **named) if _is_moment(value) else _INVALID

    return checked


def _instant(value: Term) -> int:
    return position(value, value.module_name)


def _on(value: Term, date: Term) -> Struct:
    return Struct(value.module_name, value | date)


@_of_moment
def to_date(value: Term) -> Term:
    return clock.convert(value, "Date")


@_of_moment
def to_naive_datetime(value: Term) -> Term:
    _, digits = value.get(Atom.microsecond, (0, 0))
    return clock.at_position(_instant(value), "NaiveDateTime", digits)


@_of_moment
def to_datetime(value: Term) -> Term:
    if value.module_name == "DateTime":
        return value
    return datetimes.from_naive_or_raise(to_naive_datetime(value), "Etc/UTC")


@_of_moment
def to_unix(value: Term) -> Term:
    return (_instant(value) - clock.UNIX_EPOCH) // SECOND


@_of_moment
def weekday(value: Term) -> Term:
    return dates.day_of_week(value)


@_of_moment
def days_in_month(value: Term) -> Term:
    return dates.days_in_month(value)


def _shifted_date(value: Term, amounts: dict[str, Term]) -> Term:
    years, months, weeks, days = (amounts.get(unit, 0) for unit in _DATE_UNITS)
    year, month, day = dates.to_erl(value)
    year += years
    if day > clock.days_in_month(year, month):
        month, day = 3, 1
    last_year, month = divmod(year * 12 + month - 1 + months, 12)
    date = new_date(last_year, month + 1, min(day, clock.days_in_month(last_year, month + 1)))
    date = dates.add(date, weeks * 7 + days)
    if min(year, last_year, date[Atom.year]) < 1:
        raise NotPorted("Timex before the year 1")
    return date


@_of_moment
def shift(value: Term, units: Term) -> Term:
    if not is_keyword(units):
        raise NotPorted(f"Timex.shift by {inspect(units)}")
    amounts, kind = need_options(units, *_DATE_UNITS, *_CLOCK_UNITS), value.module_name
    if not all(map(is_integer, amounts.values())):
        raise NotPorted(f"Timex.shift by {inspect(units)}")
    spans = (amounts.get(unit, 0) * length for unit, length in _CLOCK_UNITS.items())
    span = sum(one for one in spans if kind != "Date" or abs(one) >= DAY)
    if amounts.keys() - _CLOCK_UNITS:
        value = _on(value, _shifted_date(value, amounts))
        match kind == "DateTime" and datetimes.from_naive(value, value[Atom.time_zone]):
            case Ok(only):
                value = only
            case (why, before, after) if not span:
                return new_struct("Timex.AmbiguousDateTime", type=why, before=before, after=after)
    if not span:
        return value
    if kind == "DateTime":
        return clock.in_zone(_instant(value) + span, value[Atom.time_zone], 6)
    return clock.at_position(_instant(value) + span, kind, 6)


def _at_edge(value: Term, date: Term, is_end: bool) -> Term:
    """The first or last moment of a date, of the same kind, precision and zone as `value`."""
    if value.module_name == "Date":
        return date
    _, digits = value[Atom.microsecond]
    last = new_time(23, 59, 59, (SECOND - 10 ** (6 - digits), digits))
    naive = Struct("NaiveDateTime", date | (last if is_end else new_time(0, 0, 0, (0, digits))))
    if value.module_name == "NaiveDateTime":
        return naive
    # In a gap or an overlap, the end is the earlier of two and the beginning is the later.
    return datetimes.from_naive(naive, value[Atom.time_zone])[1 if is_end else -1]


@_of_moment
def beginning_of_day(value: Term) -> Term:
    return _at_edge(value, to_date(value), is_end=False)


@_of_moment
def end_of_day(value: Term) -> Term:
    return _at_edge(value, to_date(value), is_end=True)


@_of_moment
def beginning_of_week(value: Term) -> Term:
    return _at_edge(value, dates.beginning_of_week(value), is_end=False)


@_of_moment
def end_of_week(value: Term) -> Term:
    return _at_edge(value, dates.end_of_week(value), is_end=True)


@_of_moment
def beginning_of_month(value: Term) -> Term:
    return _at_edge(value, dates.beginning_of_month(value), is_end=False)


@_of_moment
def end_of_month(value: Term) -> Term:
    return _at_edge(value, dates.end_of_month(value), is_end=True)


def _in_year(value: Term, month: int, day: int) -> Term:
    if is_integer(value) and value >= 0:
        return new_date(value, month, day)
    if not _is_moment(value):
        return _INVALID
    return _at_edge(value, new_date(value[Atom.year], month, day), is_end=month == 12)


def beginning_of_year(value: Term) -> Term:
    return _in_year(value, 1, 1)


def end_of_year(value: Term) -> Term:
    return _in_year(value, 12, 31)


def _months_between(left: int, right: int) -> int:
    (year, month, day), (other_year, other_month, other_day) = (
        dates.to_erl(clock.at_position(one, "Date", 0)) for one in (left, right)
    )
    months = (year - other_year) * 12 + month - other_month
    is_last = other_day == clock.days_in_month(other_year, other_month)
    if months < 0 and other_day < day and not is_last:
        return int(months + 1)
    return int(months - (months > 0 and other_day > day))


def _years_between(left: int, right: int) -> int:
    (year, *first), (last_year, *last) = (
        dates.to_erl(clock.at_position(one, "Date", 0)) for one in sorted((left, right))
    )
    years = max(last_year - year - (last < ([2, 28] if first == [2, 29] else first)), 0)
    return int(years if left > right else -years)


def diff(left: Term, right: Term, unit: Term = Atom.microseconds) -> Term:
    name = str(unit).removesuffix("s") + "s"
    if not isinstance(unit, Atom) or name not in (*_DATE_UNITS, *_CLOCK_UNITS):
        raise NotPorted(f"Timex with the unit {inspect(unit)}")
    if struct_name(left) == struct_name(right) == "Time":
        if name in _DATE_UNITS:
            return 0
    elif not _is_moment(left):
        raise protocol_error("Timex.Comparable", left)
    elif not _is_moment(right):
        return _INVALID
    first, second = (
        _instant(left),
        _instant(to_date(right) if left.module_name == "Date" else right),
    )
    if name in ("months", "years"):
        return (_months_between if name == "months" else _years_between)(first, second)
    return abs(first - second) // _LENGTHS[name] * (1 if first > second else -1)


def compare(left: Term, right: Term, unit: Term = Atom.microseconds) -> Term:
    difference = diff(left, right, unit)
    return difference if difference is _INVALID else (difference > 0) - (difference < 0)


def _order(left: Term, right: Term, unit: Term = Atom.microseconds) -> int:
    if (order := compare(left, right, unit)) is _INVALID:
        raise argument_error(":invalid_date")
    return int(order)


def before(left: Term, right: Term) -> bool:
    return _order(left, right) < 0


def after(left: Term, right: Term) -> bool:
    return _order(left, right) > 0


def equal(left: Term, right: Term, unit: Term = Atom.seconds) -> bool:
    return same(left, right) or _order(left, right, unit) == 0


def between(value: Term, start: Term, end: Term, options: Term = MISSING) -> bool:
    inclusive = need_options([] if options is MISSING else options, "inclusive").get("inclusive")
    to_end, from_start = compare(end, value), _order(value, start)
    is_after = from_start > 0 or (
        from_start == 0 and (inclusive is True or inclusive is Atom.start)
    )
    is_before = to_end > 0 or (to_end == 0 and (inclusive is True or inclusive is Atom.end))
    return bool(is_after and is_before)


@_of_moment
def strftime(value: Term, layout: Term) -> Term:
    """`Timex.format`, with its format rewritten for `Calendar.strftime`."""
    if value[Atom.year] < 1000:
        raise NotPorted("Timex.format before the year 1000")
    whole = to_naive_datetime(value) if value.module_name == "Date" else value
    return Ok(calendar.strftime(whole, layout))


def strftime_or_raise(value: Term, layout: Term) -> Term:
    if (result := strftime(value, layout)) is _INVALID:
        raise argument_error("invalid_date")
    return result.value
