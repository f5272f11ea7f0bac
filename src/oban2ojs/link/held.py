"""What a value may hold that matters to its home: records, closures, a Multi, a port's value."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeAlias

from oban2ojs import ir

# A map's key, or a tuple's tag and a position in it. A list takes no step, and None is any key.
Step: TypeAlias = str | tuple[str | None, int] | None
Path: TypeAlias = tuple[Step, ...]

ANYWHERE = "*anywhere"  # as a path's last step: any number of steps, or none
_LONGEST_PATH = 3


class Record(NamedTuple):
    """A schema's struct, or a changeset of one."""

    schema: str


class Multi(NamedTuple):
    maker: ir.Ref
    is_multi: bool = True  # keeps it from comparing equal to another tuple


class Foreign(NamedTuple):
    """A part of what Elixir gave. Without a call, nothing at all is known of it."""

    call: ir.Call | ir.PortCall | None = None
    steps: Path = ()


Thing: TypeAlias = Record | Multi | Foreign | ir.Closure
Held: TypeAlias = frozenset[tuple[Path, Thing]]

NOTHING: Held = frozenset()


def just(*things: Thing) -> Held:
    return frozenset(((), thing) for thing in things)


UNKNOWN = just(Foreign())


def together(parts: Iterable[Held]) -> Held:
    return NOTHING.union(*parts)


def itself(held: Held) -> list[Thing]:
    """What the value may be, or may be a list of."""
    return [thing for path, thing in held if path in ((), (ANYWHERE,))]


def under(step: Step, held: Held) -> Held:
    return frozenset(
        ((step, *path) if len(path) < _LONGEST_PATH else (step, ANYWHERE), thing)
        for path, thing in held
    )


def mixed(held: Held) -> Held:
    """After a function that may move things about."""
    return frozenset(((ANYWHERE,), thing) for _, thing in held)


def blurred(held: Held) -> Held:
    """Also forgets which part of a port's value each is."""
    return frozenset(
        ((ANYWHERE,), Foreign(thing.call) if isinstance(thing, Foreign) else thing)
        for _, thing in held
    )


def part(held: Held, step: Step, of_record: Callable[[str, Step], Held]) -> Held:
    found: set[tuple[Path, Thing]] = set()
    for path, thing in held:
        if path and path[0] != ANYWHERE:
            if may_be_same(path[0], step):
                found.add((path[1:], thing))
            continue
        if path:
            found.add((path, thing))
        if isinstance(thing, Record):
            inner = of_record(thing.schema, step)
            found |= mixed(inner) if path else inner
        elif isinstance(thing, Foreign) and not path:
            is_short = thing.call and len(thing.steps) < _LONGEST_PATH
            found.add(((), Foreign(thing.call, (*thing.steps, step)) if is_short else Foreign()))
    return frozenset(found)


def may_be_same(one: Step, other: Step) -> bool:
    if isinstance(one, tuple) and isinstance(other, tuple):
        return one[1] == other[1] and (None in (one[0], other[0]) or one[0] == other[0])
    return one is None or other is None or one == other
