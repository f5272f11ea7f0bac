"""Time."""

from . import clock, duration
from .chars import text
from .inspection import inspect
from .plain_arguments import plain
from .values import Atom, Term

_KIND = "Time"


def new(hour: Term, minute: Term, second: Term, microsecond: Term = (0, 0)) -> Term:
    return clock.build_time(hour, minute, second, microsecond)


def new_or_raise(*fields: Term) -> Term:
    return clock.unwrap(new(*fields), "build time")


def from_iso8601(written: Term) -> Term:
    return clock.parse(written, _KIND)[0]


def from_iso8601_or_raise(written: Term) -> Term:
    return clock.unwrap(from_iso8601(written), f"parse {inspect(written)} as time")


def utc_now() -> Term:
    return clock.now(_KIND)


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
