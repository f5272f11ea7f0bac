"""Oban's uniqueness on servers that each obey a part of it.

The server only nominates a duplicate. Whether it blocks the new job is decided here.
"""

import hashlib
import math
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import Any

from .. import ex
from . import instances, tickets, wire
from .delivery import cancel_if_unfinished, push
from .encoding import CENTURY, encode, moment, now
from .ids import new_id
from .job import Job, inserted, read
from .patience import POSTGRES, REDIS, backend, witnessed_by
from .policy import (
    DEFAULT_ATTEMPTS,
    DEFAULT_QUEUE,
    FINISHED,
    STATES,
    UNFINISHED,
    NewJob,
    Unique,
)
from .server import Record, ServerError
from .turns import turn_at

_WAITING = ("scheduled", "available", "pending", "retryable")
_SPARE_DELAY = timedelta(minutes=5)


def insert_unique(job: NewJob, unique: Unique, job_id: str) -> Job:
    args = compared_args(job, unique)
    if args is None or not tickets.are_needed(unique):
        with in_turn(job):
            return _insert(job, unique, job_id)
    claim = partial(tickets.claim, job, _key(job, unique, args), _period(job, unique))
    while True:
        ticket, named = claim(job_id)
        with witnessed_by(ticket["id"]):
            record = None if named == job_id else tickets.find_or_exhume(named)
        if record and blocks(holder := read(latest(record), job.policy), job, unique):
            named, result = holder.record["id"], _conflict(holder, job, unique)
            break
        # If the job that is named comes after all, the server takes only one of the two.
        if named == job_id or (not record and tickets.is_fresh(ticket)):
            result = _insert(job, unique, named)
            break
        cancel_if_unfinished(ticket["id"])
    if result.record["id"] != named:
        cancel_if_unfinished(ticket["id"])
        claim(result.record["id"])
    return result


def in_turn(job: NewJob) -> AbstractContextManager[None]:
    """Keeps other producers from sending a duplicate of this job at the same moment."""
    if job.unique and backend() == REDIS and (args := compared_args(job, job.unique)):
        return turn_at(_key(job, job.unique, args))
    return nullcontext()


def insert_successor(job: NewJob, holder_state: str, job_id: str) -> Record:
    """Inserts the job that takes over from another, with that job's key where that can be done."""
    if job.unique and backend() == REDIS:
        others = [state for state in UNFINISHED if state != holder_state]
        return _push_regardless(job, job.unique, others, job_id)
    return push(wire.body(wire.dated(job)) | {"id": job_id})[0]


def latest(record: Record) -> Record:
    """Follows a job through its snoozes."""
    while (copy_id := wire.moved_to(record)) and (copy := tickets.find_or_exhume(copy_id)):
        record = copy
    return record


def _insert(job: NewJob, unique: Unique, job_id: str) -> Job:
    states = list(unique.states)
    if backend() == POSTGRES:
        # It answers 500 if an unfinished job in an unlisted state holds the key, and would let a
        # finished one hold it whatever the period.
        states = [*UNFINISHED, *(s for s in FINISHED if s in states and unique.period is None)]
    while True:
        record, created = _push(job, unique, states, job_id)
        if created:
            return inserted(record, job)
        holder = read(latest(record), job.policy)
        if blocks(holder, job, unique):
            return _conflict(holder, job, unique)
        # Only Redis hands the key of an unfinished job on to a new one.
        state = record["state"]
        can_take_key = state in states and (state in FINISHED or backend() == REDIS)
        states = [other for other in states if can_take_key and other != state]


def _conflict(holder: Job, job: NewJob, unique: Unique) -> Job:
    return replace(_replaced(holder, job, unique), conflict=True)


def _push_regardless(job: NewJob, unique: Unique, states: Sequence[str], job_id: str) -> Record:
    """Inserts a job with its key, or without if another job has it."""
    record, created = _push(job, unique, states, job_id)
    return record if created else _push(job, unique, (), job_id)[0]


def _push(job: NewJob, unique: Unique, states: Sequence[str], job_id: str) -> tuple[Record, bool]:
    args = compared_args(job, unique)
    request = wire.body(wire.dated(job), args) | {"id": job_id}
    if args is None or not states:
        return push(request)
    in_order = [state for state in STATES if state in states]
    return push(wire.keyed(request, in_order, _keys(unique, args), _period(job, unique)))


def _keys(unique: Unique, args: list[Record]) -> list[str]:
    fields = {*unique.fields, "args"} if len(args) > 1 else unique.fields
    return [key for key in ("type", "queue", "args") if key in fields]


def _key(job: NewJob, unique: Unique, args: list[Record]) -> list[str]:
    """Stands for the job's key in a note."""
    parts = {"type": job.policy.type, "queue": job.queue, "args": args}
    compared = [part if name in _keys(unique, args) else None for name, part in parts.items()]
    return ["unique", hashlib.sha256(encode(compared)).hexdigest()]


def _period(job: NewJob, unique: Unique) -> int:
    if unique.period and unique.from_schedule:
        return unique.period + max(math.ceil((wire.due(job) - now()).total_seconds()), 0)
    return unique.period or CENTURY


def _narrowed(values: Mapping[str, object], unique: Unique) -> Record:
    return {name: item for name, item in values.items() if name in unique.keys or not unique.keys}


def compared_args(job: NewJob, unique: Unique) -> list[Record] | None:
    """Args that hold just what Oban compares. None if Oban would find no duplicate."""
    maps = {"args": job.args, "meta": job.meta}
    compared = {name: _narrowed(maps[name], unique) for name in maps if name in unique.fields}
    if any(maps[name] and not part for name, part in compared.items()):
        return None
    compared = _whole(compared)
    beside: Record = {"meta": compared["meta"]} if "meta" in compared else {}
    if table := _table(job):
        beside["table"] = table
    if "queue" in unique.fields and job.queue_in_oban != job.policy.tables.oban_queue(job.queue):
        beside["queue"] = job.queue_in_oban
    if beside:
        return [compared.get("args", {}), {wire.OURS: beside}]
    return [compared.get("args", job.args)]


def _whole(value: Any) -> Any:
    """Oban takes 1.0 for 1, and servers compare them as text."""
    if isinstance(value, dict):
        return {name: _whole(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_whole(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _table(job: NewJob) -> str:
    return instances.of_job(job.policy.tables.instances, job.carried, job.queue).table


def blocks(holder: Job, job: NewJob, unique: Unique) -> bool:
    record = holder.record
    same = {
        "type": record["type"] == job.policy.type,
        "queue": holder.queue == job.queue_in_oban,
        "args": ex.equal(_narrowed(holder.args, unique), _narrowed(job.args, unique)),
        "meta": ex.equal(_narrowed(holder.meta, unique), _narrowed(job.meta, unique)),
    }
    if record["state"] not in unique.states or holder.instance.table != _table(job):
        return False
    if not all(same[field] for field in unique.fields):
        return False
    inserted_at = moment(job.carried.get("inserted_at") or now())
    since = (holder.scheduled_at if unique.from_schedule else holder.inserted_at) or inserted_at
    if unique.period and (inserted_at - since).total_seconds() >= unique.period:
        return False
    return not _is_pruned(holder, job.policy.tables.prune_after)


def _is_pruned(holder: Job, prune_after: int | None) -> bool:
    record = holder.record
    if prune_after is None or record["state"] not in FINISHED:
        return False
    # Oban's Pruner counts a completed job's age from when it was due.
    ended_at = record.get("cancelled_at") or record.get("completed_at")
    since = holder.scheduled_at if record["state"] == "completed" or not ended_at else ended_at
    return (now() - moment(since or now())).total_seconds() > prune_after


def changes_of(job: NewJob) -> dict[str, Record]:
    """For each field that the job sets, as Oban's changeset would, its form in a NewJob."""
    queue = {"queue": job.queue, "oban_queue": job.oban_queue}
    fields: dict[str, tuple[bool, Record]] = {
        "args": (True, {"args": job.args}),
        "worker": (True, {"policy": job.policy}),
        "priority": (True, {"priority": job.priority}),
        "meta": (bool(job.meta), {"meta": job.meta}),
        "tags": (bool(job.tags), {"tags": list(job.tags)}),
        "scheduled_at": (bool(job.at), {"at": job.at}),
        "queue": (job.queue_in_oban != DEFAULT_QUEUE, queue),
        "max_attempts": (job.max_attempts != DEFAULT_ATTEMPTS, {"max_attempts": job.max_attempts}),
    }
    return {name: change for name, (is_set, change) in fields.items() if is_set}


def _replaced(holder: Job, job: NewJob, unique: Unique) -> Job:
    """Applies `replace`. No server can edit a job, so a changed copy takes its place."""
    state = holder.record["state"]
    changes = changes_of(job)
    fields = [name for name in (job.replace or {}).get(state, ()) if name in changes]
    policy = job.policy.tables.policies.get(holder.worker)
    if not fields or state not in _WAITING or policy is None:
        return holder

    unchanged = replace(holder.again(policy), unique=unique, at=holder.scheduled_at)
    copy = unchanged
    for name in fields:
        copy = replace(copy, **changes[name])
    if copy.policy is policy and wire.body(copy) == wire.body(unchanged):
        return holder
    # The caller learns the copy's id, and can cancel only by that.
    carried = {name: value for name, value in copy.carried.items() if name != "id"}
    copy = replace(copy, carried=carried, at=None if state == "available" else copy.at)

    # At every moment some copy is on the server, so a crash here can only repeat the job.
    if backend() == REDIS:
        record = insert_successor(copy, state, new_id())
        cancel_if_unfinished(holder.record["id"])
        return read(record, copy.policy)
    spare, _ = push(wire.body(replace(copy, at=max(wire.due(copy), now() + _SPARE_DELAY))))
    cancel_if_unfinished(holder.record["id"])
    record = _push_regardless(copy, unique, UNFINISHED, new_id())
    # The job is in; failing now would invite a third copy.
    with suppress(ServerError):
        cancel_if_unfinished(spare["id"])
    return read(record, copy.policy)
