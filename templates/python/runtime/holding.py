"""Keeping jobs that cannot run yet, unchanged and without spending an attempt.

A held job stays active, under a lease that does not end. A reminder, which is a scheduled job in
the same queue, lists it and brings a worker back to it. Only reminders' leases run out.
"""

import logging
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from . import reporting, starts, wire
from .delivery import push, push_all, still_claimed
from .encoding import CENTURY, from_now, moment, now, timestamp
from .ids import derived_id
from .patience import patiently
from .server import Record, ServerError, server

log = logging.getLogger(__name__)

# A job that cannot run here is left for a quarter of its age, within these bounds.
_SHORTEST_WAIT, _LONGEST_WAIT = 5, 300
_MOST_IN_REMINDER = 500
_GATHER_SECONDS = 0.25
_NOT_KNOWN = {"code": "unsupported", "message": "left for another worker", "retryable": True}


class Holder:
    """Does the work for many jobs in threads of its own, so that it takes no slot of a queue."""

    def __init__(self, stopping: threading.Event) -> None:
        self._stopping = stopping
        self._gathered: defaultdict[tuple[str, str], list[Record]] = defaultdict(list)
        self._lock = threading.Lock()
        self._holds = ThreadPoolExecutor(1, "hold")
        self._releases = ThreadPoolExecutor(1, "release")

    def hold_soon(self, record: Record) -> None:
        with self._lock:
            if not self._gathered:
                self._holds.submit(self._hold_gathered)
            self._gathered[record["queue"], record["type"]].append(record)

    def release_soon(self, reminder: Record) -> None:
        """Puts a reminder's jobs back in their queue. Only some servers can."""
        keep(reminder["queue"], [reminder["id"]], _LONGEST_WAIT)
        self._releases.submit(_logged, partial(self._release, reminder))

    def finish(self) -> None:
        self._holds.shutdown()
        self._releases.shutdown()

    def _hold_gathered(self) -> None:
        self._stopping.wait(_GATHER_SECONDS)
        with self._lock:
            gathered, self._gathered = self._gathered, defaultdict(list)
        for records in gathered.values():
            for first in range(0, len(records), _MOST_IN_REMINDER):
                some = records[first : first + _MOST_IN_REMINDER]
                _logged(partial(hold, some, min(map(wait_for, some))))

    def _release(self, reminder: Record) -> None:
        for job_id, started_at in jobs_of(reminder).items():
            if self._stopping.is_set():
                keep(reminder["queue"], [reminder["id"]], 1)
                return
            patiently(partial(_requeue, job_id, started_at))
        reporting.acknowledge(reminder)


def hold(records: Sequence[Record], seconds: float, instead_of: Record | None = None) -> None:
    """Holds jobs of one type and queue. `instead_of` is the reminder that they had."""
    jobs = {record["id"]: record.get("started_at") for record in records}
    body = _reminder(records[0], records[0]["type"], jobs)
    body["options"]["delay_until"] = timestamp(from_now(max(seconds, 1)))
    push(body | {"id": reporting.successor_id(instead_of)} if instead_of else body)
    keep(records[0]["queue"], list(jobs))


def keep(queue: str, job_ids: Sequence[str], seconds: float = CENTURY) -> None:
    def attempt() -> None:
        extended = server().hold(queue, job_ids, seconds).get("jobs_extended", job_ids)
        # While their database is away, servers answer 200 and extend nothing.
        for job_id in set(job_ids) - set(extended or ()):
            if server().job(job_id)["state"] == "active":
                raise ServerError(f"the lease of {job_id} was not extended", 500)

    patiently(attempt)


def postpone(reminder: Record) -> None:
    """Has the server offer a reminder again later, unless all its jobs have been cancelled."""
    if any(still_claimed(*job) for job in jobs_of(reminder).items()):
        keep(reminder["queue"], [reminder["id"]], wait_for(reminder))
    else:
        reporting.acknowledge(reminder)


def split(reminder: Record) -> None:
    """Gives each job a reminder of its own, so that each runs in a slot of its own."""
    at = moment(reminder["created_at"])
    bodies = [
        _reminder(reminder, type_of(reminder), {job_id: started_at})
        | {"id": derived_id(reminder["id"], job_id, at=at)}
        for job_id, started_at in sorted(jobs_of(reminder).items())
    ]
    push_all(bodies, may_be_there=True)
    reporting.acknowledge(reminder)


def type_of(reminder: Record) -> str:
    return str(reminder["args"][0]["type"])


def jobs_of(reminder: Record) -> dict[str, str | None]:
    """When each of its jobs was fetched, by id. It is void for one that was fetched again."""
    return dict(reminder["args"][0]["jobs"])


def wait_for(record: Record) -> float:
    age = (now() - moment(record.get("created_at") or now())).total_seconds()
    return min(max(age / 4, _SHORTEST_WAIT), _LONGEST_WAIT)


def _reminder(like: Record, job_type: str, jobs: Record) -> Record:
    options = {"queue": like["queue"], "priority": like.get("priority", 0), "retry": wire.ENDLESS}
    return {"type": wire.REMINDER, "args": [{"type": job_type, "jobs": jobs}], "options": options}


def _requeue(job_id: str, started_at: str | None) -> None:
    if record := still_claimed(job_id, started_at):
        starts.release(record)
        server().nack(job_id, _NOT_KNOWN, requeue=True)


def _logged(action: Callable[[], None]) -> None:
    try:
        action()
    except Exception:
        log.exception("some jobs are left for the server to offer again")
