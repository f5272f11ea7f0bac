"""DateTime."""

from . import clock, duration, zones
from .chars import text
from .errors import argument_error, match_error, require
from .guards import is_integer
from .inspection import inspect
from .iso import SECOND, need_calendar, position
from .plain_arguments import plain
from .values import Atom, Error, Ok, Term, struct_name

_KIND = "DateTime"
_FIRST_SECOND, _LAST_SECOND = -377_705_116_800, 253_402_300_799


def shift_zone(value: Term, zone: Term) -> Term:
    instant = position(value, _KIND)
    if not zones.is_zone(zone):
        return Error(Atom.time_zone_not_found)
    return Ok(clock.in_zone(instant, zone, value[Atom.microsecond][1]))


def shift_zone_or_raise(value: Term, zone: Term) -> Term:
    return clock.unwrap(
        shift_zone(value, zone), f"shift {inspect(value)} to {inspect(zone)} time zone"
    )


def now(zone: Term) -> Term:
    return shift_zone(utc_now(), zone)


def now_or_raise(zone: Term) -> Term:
    return shift_zone_or_raise(utc_now(), zone)


def from_naive(value: Term, zone: Term) -> Term:
    wall_clock = position(value, "NaiveDateTime")
    if not zones.is_zone(zone):
        return Error(Atom.time_zone_not_found)
    digits = value[Atom.microsecond][1]
    match [clock.in_zone(at, zone, digits) for at in zones.instants_of(wall_clock, zone)]:
        case [only]:
            return Ok(only)
        case [first, second]:
            return Atom.ambiguous, first, second
    end = zones.end_of_gap(wall_clock, zone)
    return Atom.gap, clock.in_zone(end - 1, zone, 6), clock.in_zone(end, zone, 0)


def _only(result: Term) -> Term:
    failed = result if isinstance(result, Ok | Error) else Error(result[0])
    return clock.unwrap(failed, "build datetime")


def from_naive_or_raise(value: Term, zone: Term) -> Term:
    return _only(from_naive(value, zone))


def new(date: Term, time: Term, zone: Term = "Etc/UTC") -> Term:
    require((struct_name(date), struct_name(time)) == ("Date", "Time"))
    return from_naive(date | time, zone)


def new_or_raise(date: Term, time: Term, zone: Term = "Etc/UTC") -> Term:
    return _only(new(date, time, zone))


def from_iso8601(written: Term) -> Term:
    result, offset = clock.parse(written, "NaiveDateTime")
    if isinstance(result, Error):
        return result
    if offset is None:
        return Error(Atom.missing_offset)
    return Atom.ok, add(from_naive_or_raise(result.value, "Etc/UTC"), -offset), offset


@plain
def from_unix(count: Term, unit: Term = Atom.second) -> Term:
    require(is_integer(count))
    per_second = clock.per_second(unit)
    if not _FIRST_SECOND <= count // per_second <= _LAST_SECOND:
        return Error(Atom.invalid_unix_time)
    digits = min(len(str(per_second)) - 1, 6)
    return Ok(clock.at_position(clock.UNIX_EPOCH + count * SECOND // per_second, _KIND, digits))


@plain
def from_unix_or_raise(count: Term, unit: Term = Atom.second) -> Term:
    if isinstance(result := from_unix(count, unit), Error):
        raise argument_error(f"invalid Unix time {count}")
    return result.value


@plain
def to_unix(value: Term, unit: Term = Atom.second) -> Term:
    return (position(value, _KIND) - clock.UNIX_EPOCH) * clock.per_second(unit) // SECOND


def to_naive(value: Term) -> Term:
    return clock.convert(need_calendar(value, _KIND), "NaiveDateTime")


@plain
def to_date(value: Term) -> Term:
    return clock.convert(need_calendar(value, _KIND), "Date")


def to_time(value: Term) -> Term:
    return clock.convert(need_calendar(value, _KIND), "Time")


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


def _zoned(value: Term) -> Term:
    if isinstance(value, dict) and Atom.calendar in value and Atom.utc_offset not in value:
        raise match_error(value)
    return need_calendar(value, _KIND)


@plain
def to_iso8601(value: Term, layout: Term = Atom.extended) -> str:
    return clock.to_iso8601(_zoned(value), layout, _KIND)


@plain
def to_string(value: Term) -> str:
    return text(_zoned(value))


def shift(value: Term, units: Term) -> Term:
    return duration.shift(value, units, _KIND)
