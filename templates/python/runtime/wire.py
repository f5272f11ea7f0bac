"""A new job as the body of a request."""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from .. import ex
from . import instances
from .encoding import CENTURY, duration, encode, from_now, moment, now, stored, timestamp
from .policy import InvalidJob, NewJob, Unique
from .server import Record

# The key under which everything of this runtime's own travels.
OURS = "oban2ojs"
# Servers refuse a request above 1 MiB.
LARGEST_REQUEST = 1_000_000
# The types of the runtime's own jobs.
NOTE, REMINDER, LEADER = "oban2ojs.note", "oban2ojs.reminder", "oban2ojs.leader"
# Where notes wait until they expire. Every worker acknowledges them, so that the server can prune.
MARKS = "oban2ojs-marks"
# For our own jobs whose leases run out, which some servers count as attempts.
ENDLESS = {"max_attempts": 1_000_000, "initial_interval": "PT1S", "backoff_coefficient": 1.0}
# What a unique job's second argument may hold, so that servers compare it.
COMPARED = frozenset({"meta", "queue", "table"})


def prepared(job: NewJob) -> NewJob:
    """The job checked, with its args and meta as JSON and its delay as a time."""
    if job.policy.blocked:
        raise ex.NotPorted(job.policy.blocked)
    args = stored(job.args)
    if not isinstance(args, dict):
        raise InvalidJob("args must be a map")
    if not job.queue or job.max_attempts < 1:
        raise InvalidJob("a job needs a queue and at least one attempt")
    at = job.at if job.delay is None else from_now(job.delay)
    at = None if at is None else moment(at)
    job = replace(placed(job), args=args, meta=stored(job.meta), delay=None, at=at)
    if (size := len(encode(body(job)))) > LARGEST_REQUEST:
        limit = f"one job can take {LARGEST_REQUEST}"
        raise InvalidJob(f"a job of {job.policy.worker} takes {size} bytes, and {limit}")
    return job


def placed(job: NewJob) -> NewJob:
    """The job in its instance's queue, and marked with that instance unless there is no other."""
    known = job.policy.tables.instances
    name = job.instance or instances.default(known, job.queue)
    instance = instances.find(known, name, job.prefix)
    marks = {"instance": instance.name}
    if instance.table != instances.find(known, instance.name).table:
        marks["prefix"] = instance.prefix
    elif [instance] == list(known):
        marks = {}
    queue = instance.queues.get(job.queue, job.queue)
    return replace(job, queue=queue, carried={**job.carried, **marks})


def dated(job: NewJob) -> NewJob:
    """The PostgreSQL server forgets a schedule that has passed, so such a one is carried."""
    if job.at and due(job) <= now():
        return replace(job, carried={**job.carried, "scheduled_at": timestamp(due(job))})
    return job


def due(job: NewJob) -> datetime:
    return moment(job.at or now())


def body(job: NewJob, args: list[Record] | None = None) -> Record:
    """The request for a prepared job, without uniqueness. Args left out of `args` are carried."""
    args = args or [job.args]
    facts = dict(job.carried)
    if args[0] is not job.args and (rest := _left_out(job.args, args[0])):
        facts["args"] = rest
    if job.queue_in_oban != job.policy.tables.oban_queue(job.queue):
        facts["queue"] = job.queue_in_oban
    if rule(job.unique) != rule(job.policy.unique):
        facts["unique"] = rule(job.unique)
    options = {
        "queue": job.queue,
        "priority": job.priority,
        "retry": _retry(job),
        # Left out, it would mean 30 seconds.
        "timeout_ms": job.policy.timeout_ms or 0,
    }
    if job.tags:
        options["tags"] = list(dict.fromkeys(job.tags))
    if job.at:
        options["delay_until"] = timestamp(due(job))
    request = {"type": job.policy.type, "args": args, "options": options}
    if meta := dict(job.meta) | ({OURS: facts} if facts else {}):
        request["meta"] = meta
    return request


def _left_out(args: Record, sent: Record) -> Record:
    return {k: v for k, v in args.items() if k not in sent or not ex.same(v, sent[k])}


def rule(unique: Unique | None) -> Record | None:
    if unique is None:
        return None
    return {
        "period": unique.period,
        "fields": list(unique.fields),
        "keys": list(unique.keys),
        "states": list(unique.states),
        "from_schedule": unique.from_schedule,
    }


def _retry(job: NewJob) -> Record:
    defaults = job.policy.tables.backoffs
    curve = job.policy.backoff or defaults[min(job.max_attempts, len(defaults)) - 1]
    spent = job.carried.get("attempts", 0)
    wait = float(curve.initial)
    for _ in range(spent):
        wait = min(wait * curve.coefficient, curve.longest)
    return {
        "max_attempts": max(job.max_attempts - spent, 1),
        "initial_interval": duration(math.floor(wait)),
        "backoff_coefficient": float(curve.coefficient),
        "max_interval": duration(curve.longest),
        # The servers' jitter is half the wait either way; Oban's is at most a tenth.
        "jitter": False,
        # As in Oban, a job that has failed for good can still be seen and retried.
        "on_exhaustion": "dead_letter",
    }


def note(key: Sequence[object], facts: Record, seconds: float | None = None) -> Record:
    """The request for a note, which expires after `seconds` if they are given."""
    options = {"queue": "oban2ojs-notes"}
    if seconds is not None:
        options = {"queue": MARKS, "delay_until": timestamp(from_now(seconds))}
    return {"type": NOTE, "args": list(key), "meta": {"note": facts}, "options": options}


def keyed(
    request: Record,
    states: Sequence[str],
    keys: Sequence[str] = ("type", "args"),
    period: int = CENTURY,  # the Redis server reads a missing period as one hour
) -> Record:
    """The request, to be answered with the job that holds its key if one in these states does."""
    unique = {"keys": list(keys), "period": duration(period), "states": list(states)}
    options = request["options"] | {"unique": unique | {"on_conflict": "ignore"}}
    return request | {"options": options}


def carried(record: Record) -> Record:
    """What a job holds in its meta for the runtime."""
    return (record.get("meta") or {}).get(OURS) or {}


def attached(record: Record) -> Record:
    """What rides in the second argument, where a server would have dropped meta."""
    match record.get("args"):
        case [_, {"oban2ojs": dict(ours)}]:
            return ours
    return {}


def moved_to(record: Record) -> str | None:
    """The id of the copy that took a snoozed job's place."""
    match record.get("result"):
        case {"oban2ojs": {"moved_to": str(copy)}}:
            return copy
    return None
