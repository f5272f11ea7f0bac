"""The Enumerable protocol: what `for`, `in`, Enum and Stream walk over."""

from collections.abc import Callable, Iterable, Iterator

from .errors import NotPorted, argument_error, protocol_error, require
from .foreign import ENUMERABLE, Handle
from .guards import is_integer
from .inspection import inspect
from .iso import date_of_day
from .order import entries, same
from .values import MISSING, Atom, Struct, Term, key, new_struct, pair, struct_name

_NOT_ENUMERABLE = ("Date", "Time", "NaiveDateTime", "DateTime", "Decimal", "Regex", "URI")
_LONGEST_STEP = 100_000


def new_range(first: Term, last: Term, step: Term = MISSING) -> Term:
    """`first..last`, which counts down when `first` is the greater, or `first..last//step`."""
    if not (is_integer(first) and is_integer(last)):
        raise argument_error(
            "ranges (first..last) expect both sides to be integers, "
            f"got: {inspect(first)}..{inspect(last)}"
        )
    if step is MISSING:
        step = 1 if first <= last else -1
    if not (is_integer(step) and step):
        raise argument_error("ranges (first..last//step) expect the step to be a non-zero integer")
    return new_struct("Range", first=first, last=last, step=step)


def inclusive(first: int, last: int, step: int) -> range:
    return range(first, last + (1 if step > 0 else -1), step)


def integers_of(value: Struct) -> range:
    return inclusive(value[Atom.first], value[Atom.last], value[Atom.step])


def new_set(members: Iterable[Term]) -> Term:
    return new_struct("MapSet", map={key(member): [] for member in members}, version=2)


def new_stream(start: Callable[[], Iterator[Term]]) -> Term:
    """A lazy enumerable, which calls `start` each time it is walked."""
    return new_struct("Stream", enum=start)


def iterate(value: Term) -> Iterable[Term]:
    if isinstance(value, list):
        return value
    if isinstance(value, Struct):
        return value[ENUMERABLE].items(value) if ENUMERABLE in value else _iterate_struct(value)
    if isinstance(value, Handle):
        return value.items(value)
    if isinstance(value, dict):
        return [pair(name, item) for name, item in entries(value)]
    raise protocol_error("Enumerable", value)


def _iterate_struct(value: Struct) -> Iterable[Term]:
    match value.module_name:
        case "Range":
            integers = integers_of(value)
            # `list` or `sum` would take a bare range in one step, which no timeout can interrupt.
            return (one for one in integers) if integers[_LONGEST_STEP:] else integers
        case "MapSet":
            return [member for member, _ in entries(value[Atom.map])]
        case "Stream" | "File.Stream":
            items: Iterable[Term] = value[Atom.enum]()
            return items
        case "Date.Range":
            first, last = value[Atom.first_in_iso_days], value[Atom.last_in_iso_days]
            return map(date_of_day, inclusive(first, last, value[Atom.step]))
        case name if name in _NOT_ENUMERABLE:
            raise protocol_error("Enumerable", value)
    raise NotPorted(f"Enumerable for {value.module_name}")


def member(item: Term, collection: Term) -> bool:
    """`item in collection`"""
    if struct_name(collection) == "Range":
        return is_integer(item) and item in integers_of(collection)
    if struct_name(collection) == "MapSet":
        return key(item) in collection[Atom.map]
    return any(same(item, other) for other in iterate(collection))


def slice_of(count: int, start: Term, amount: Term) -> slice:
    """What `slice(start, amount)`, or `slice(range)` with no amount, takes of `count` items."""
    if amount is not MISSING:
        require(is_integer(start) and is_integer(amount) and amount >= 0)
        first = max(start + count, 0) if start < 0 else start
        return slice(first, first + amount)
    require(struct_name(start) == "Range")
    first, last, step = start[Atom.first], start[Atom.last], start[Atom.step]
    if step < 0 and not (step == -1 and first > last):
        raise argument_error(
            f"slice/2 does not accept ranges with negative steps, got: {inspect(start)}"
        )
    return slice(first, None if last == -1 else last + 1, abs(step))
