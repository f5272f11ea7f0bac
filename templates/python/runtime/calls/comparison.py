"""`run --compare`: how a written port's answer differs from the application's."""

from collections.abc import Callable, Iterator

from ... import ex
from ...ex import Atom, Term
from ...ex.foreign import Handle
from ...ex.values import unkey

_MOST_LISTED = 20


def answer(call: Callable[[], Term]) -> tuple[Term, BaseException | None]:
    """What a call returned or raised, as one value, and the failure to raise again."""
    try:
        return call(), None
    except ex.CATCHABLE as failure:
        return (Atom.raised, *ex.caught(failure)), failure


def is_data(value: Term) -> bool:
    """Comparing a closure or a stream would run it twice."""
    if isinstance(value, dict):
        return all(map(is_data, value.values()))
    if isinstance(value, list | tuple):
        return all(map(is_data, value))
    return not (callable(value) or isinstance(value, Handle))


def differences(written: Term, elixirs: Term) -> list[str]:
    found = list(_differences("value", written, elixirs))
    more = len(found) - _MOST_LISTED
    return [*found[:_MOST_LISTED], f"and {more} more"] if more > 0 else found


def _differences(path: str, ours: Term, theirs: Term) -> Iterator[str]:
    if _are_open(ours, theirs):
        for side, one, other in (("Elixir", theirs, ours), ("the port", ours, theirs)):
            if extra := sorted(ex.inspect(unkey(name)) for name in one if name not in other):
                yield f"{path}: only {side} has {', '.join(extra)}"
        for name, item in ex.entries(ours):
            if ex.key(name) in theirs:
                yield from _differences(f"{path}[{ex.inspect(name)}]", item, theirs[ex.key(name)])
    elif _are_as_long(ours, theirs):
        for place, both in enumerate(zip(ours, theirs, strict=True)):
            yield from _differences(f"{path}[{place}]", *both)
    elif not (is_data(ours) and is_data(theirs)):
        yield f"{path}: a function or a stream, which cannot be compared"
    elif not ex.same(ours, theirs):
        yield f"{path}: the port gave {ex.inspect(ours)}, and Elixir {ex.inspect(theirs)}"


def _are_open(ours: Term, theirs: Term) -> bool:
    """A date, a decimal or a stream reads better whole."""
    names = {ex.struct_name(ours), ex.struct_name(theirs)}
    is_whole = names & {"Date", "DateTime", "Decimal", "MapSet", "NaiveDateTime", "Stream", "Time"}
    return isinstance(ours, dict) and isinstance(theirs, dict) and not is_whole


def _are_as_long(ours: Term, theirs: Term) -> bool:
    is_alike = any(isinstance(ours, kind) and isinstance(theirs, kind) for kind in (list, tuple))
    return is_alike and len(ours) == len(theirs)
