"""Oban's `unique` and `replace` in OJS terms."""

from collections.abc import Iterable

from oban2ojs.model.oban import Unique
from oban2ojs.model.plan import Uniqueness

# In the order of a job's life.
_STATES = {
    "scheduled": "scheduled",
    "available": "available",
    "suspended": "pending",
    "executing": "active",
    "retryable": "retryable",
    "completed": "completed",
    "cancelled": "cancelled",
    "discarded": "discarded",
}
_FIELDS = {"worker": "type", "queue": "queue", "args": "args", "meta": "meta"}
FINISHED = ("completed", "cancelled", "discarded")


def uniqueness(unique: Unique) -> Uniqueness:
    return Uniqueness(
        period=unique.period,
        fields=_renamed(unique.fields, _FIELDS),
        keys=unique.keys,
        states=_renamed(unique.states, _STATES),
        from_schedule=unique.timestamp == "scheduled_at",
        shorthand=not unique.written,
    )


def replacements(replace: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
    return {ours: replace[theirs] for theirs, ours in _STATES.items() if theirs in replace}


def _renamed(given: Iterable[str], names: dict[str, str]) -> tuple[str, ...]:
    return tuple(ours for theirs, ours in names.items() if theirs in given)
