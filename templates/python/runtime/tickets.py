"""Makes a finished job count for uniqueness on the PostgreSQL server, for as long as it should.

That server ignores `period`, and deletes finished jobs. But it lets only one unfinished job hold a
key, so a ticket holds it: a note that names the job and stays scheduled until the period is over.
A tombstone keeps what the server will delete.
"""

from collections.abc import Sequence

from . import wire
from .delivery import find, push, whole
from .encoding import CENTURY, DAY, moment, now, timestamp
from .ids import derived_id
from .patience import POSTGRES, backend
from .policy import FINISHED, UNFINISHED, NewJob, Unique
from .server import Record

# The states of the jobs that the server deletes, after a day at the soonest.
_DELETED = ("completed", "discarded")
# Retries and snoozes put off the time from which Oban's Pruner counts.
_LONGEST_LIFE = 30 * DAY
_FRESH_SECONDS = 3600


def are_needed(unique: Unique) -> bool:
    return bool(set(unique.states) & set(FINISHED)) and backend() == POSTGRES


def claim(job: NewJob, key: Sequence[object], period: int, job_id: str) -> tuple[Record, str]:
    """The ticket for a job's key, and the id that it names: `job_id`, unless there was one."""
    seconds: float = period
    if (prune_after := job.policy.tables.prune_after) is not None:
        delay = max((wire.due(job) - now()).total_seconds(), 0)
        seconds = min(period, delay + prune_after + _LONGEST_LIFE)
    ticket, _ = push(wire.keyed(wire.note(key, {"job": job_id}, seconds), UNFINISHED))
    return ticket, ticket["meta"]["note"]["job"]


def is_fresh(ticket: Record) -> bool:
    """Whether whoever claimed the ticket may yet send its job."""
    age = (now() - moment(ticket["created_at"])).total_seconds()
    return ticket["state"] == "scheduled" and age < _FRESH_SECONDS


def bury(
    record: Record, state: str, result: object, unique: Unique, prune_after: int | None
) -> None:
    """Call before a job ends, to keep it for as long as it can block another."""
    seconds = min(unique.period or CENTURY, CENTURY if prune_after is None else prune_after)
    # A snoozed job leads to its copy.
    copy = wire.moved_to({"result": result})
    if seconds > DAY and state in _DELETED and (copy or state in unique.states):
        ended = record | {"state": state, "completed_at": timestamp(now()), "errors": []}
        tombstone = wire.note([ended | {"result": copy and result}], {}, seconds + _LONGEST_LIFE)
        push(tombstone | {"id": derived_id(record["id"], "ended", state)})


def find_or_exhume(job_id: str) -> Record | None:
    if (record := find(job_id)) or backend() != POSTGRES:
        return record
    tombstones = (find(derived_id(job_id, "ended", state)) for state in _DELETED)
    return next((whole(tombstone["args"][0]) for tombstone in tombstones if tombstone), None)
