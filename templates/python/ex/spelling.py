"""Between atoms and the strings that stand for them in a port's arguments."""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias

from .values import Atom, Cancel, Discard, Error, Ok, Snooze, Struct, Term, tuple_of

Places: TypeAlias = dict[str, "Places"]
"""The parts of a value to look into. The key "" says that the value itself is converted."""

TAGGED = (Ok, Error, Cancel, Discard, Snooze)


def places(paths: Iterable[str]) -> Places:
    whole: Places = {}
    for path in paths:
        part = whole
        for step in (*path.split(), ""):
            part = part.setdefault(step, {})
    return whole


def as_string(value: Term) -> Term:
    """A module is its alias, so any other atom that looks like one gets a colon."""
    if not isinstance(value, Atom):
        return value
    name = str(value)
    if name.startswith("Elixir.") and name[7:8].isupper():
        return name[7:]
    return f":{name}" if name[:1].isupper() or name[:1] == ":" else name


def as_atom(value: Term) -> Term:
    if not isinstance(value, str) or value in ("nil", "true", "false"):
        return value
    return Atom(f"Elixir.{value}" if value[:1].isupper() else value.removeprefix(":"))


def converted(value: Term, where: Places | None, change: Callable[[Term], Term]) -> Term:
    if not where or isinstance(value, (Struct, *TAGGED)):
        return value
    if isinstance(value, list):
        return [converted(item, where.get("items"), change) for item in value]
    if isinstance(value, tuple):
        steps = (where.get(f"{at}/{len(value)}") for at in range(len(value)))
        return tuple_of(converted(*both, change) for both in zip(value, steps, strict=True))
    if isinstance(value, Mapping) and ("keys" in where or "values" in where):
        keys, items = where.get("keys"), where.get("values")
        return {converted(k, keys, change): converted(v, items, change) for k, v in value.items()}
    return change(value) if "" in where else value
