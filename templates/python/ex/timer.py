"""Erlang's :timer, and the clocks of System."""

import math
import time

from .arithmetic import multiply
from .clock import per_second
from .duration import to_milliseconds
from .errors import argument_error, require
from .guards import is_atom, is_integer, is_pair
from .inspection import inspect
from .plain_arguments import plain
from .values import Atom, Term, struct_name

_MILLISECONDS = {
    "week": 604_800_000,
    "day": 86_400_000,
    "hour": 3_600_000,
    "minute": 60_000,
    "second": 1000,
    "millisecond": 1,
}


def seconds(count: Term) -> Term:
    return multiply(1000, count)


def minutes(count: Term) -> Term:
    return multiply(60_000, count)


def hours(count: Term) -> Term:
    return multiply(3_600_000, count)


def to_timeout(duration: Term) -> Term:
    if duration is Atom.infinity or (is_integer(duration) and duration >= 0):
        return duration
    if struct_name(duration) == "Duration":
        return to_milliseconds(duration)
    require(isinstance(duration, list) and all(map(is_pair, duration)))
    lengths, total = {Atom(unit): length for unit, length in _MILLISECONDS.items()}, 0
    for unit, amount in duration:
        if not (is_integer(amount) and amount >= 0 and is_atom(unit) and unit in lengths):
            raise argument_error(f"timeout component {inspect(unit)} is not valid")
        total += amount * lengths.pop(unit)
    return total


def sleep(milliseconds: Term) -> Term:
    for_ever = milliseconds is Atom.infinity
    require(for_ever or (is_integer(milliseconds) and milliseconds >= 0))
    deadline = math.inf if for_ever else time.monotonic() + milliseconds / 1000
    # In slices, because a timeout cannot interrupt a thread inside `time.sleep`.
    while (remaining := deadline - time.monotonic()) > 0:
        time.sleep(min(remaining, 0.1))
    return Atom.ok


def tc(function: Term) -> Term:
    start = time.monotonic_ns()
    result = function()
    return (time.monotonic_ns() - start) // 1000, result


def convert_time_unit(count: Term, source: Term, target: Term) -> Term:
    if not is_integer(count):
        raise argument_error()
    return count * per_second(target) // per_second(source)


@plain
def monotonic_time(unit: Term = Atom.native) -> Term:
    return convert_time_unit(time.monotonic_ns(), Atom.nanosecond, unit)


@plain
def system_time(unit: Term = Atom.native) -> Term:
    return convert_time_unit(time.time_ns(), Atom.nanosecond, unit)
