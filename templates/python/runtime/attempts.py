"""One attempt of a job, from the checks before it runs until the server has its outcome."""

import logging
import threading
import time
from dataclasses import replace
from functools import partial
from weakref import WeakSet

from .. import ex
from . import holding, reporting, starts, steps, tickets, wire
from .delivery import cancel_if_unfinished, find, still_claimed
from .encoding import moment, now
from .execution import execute
from .job import Job, read
from .outcome import DIED, Outcome, of_crash
from .patience import ONCE_SEEN, REDIS, backend
from .policy import FINISHED
from .project import JobType
from .scope import Scope
from .server import Record, ServerError, server

log = logging.getLogger(__name__)

# After an outage that outlasted a lease, the worker that ran the job has this long to report it.
_GRACE_SECONDS = 5
_RECLAIM_SECONDS = 2
_MOST_UNREPORTED = 10_000
_SENT_TWICE = "it had ended, and was sent again"


class Attempts:
    def __init__(self, stopping: threading.Event) -> None:
        self._stopping = stopping
        # Final outcomes that were refused because their job's lease had run out, by its id.
        self._unreported: dict[str, Outcome] = {}
        self._reclaims: WeakSet[threading.Timer] = WeakSet()
        self._lock = threading.Lock()

    def run(self, record: Record, job_type: JobType, reminder: Record | None) -> None:
        """`reminder` is the job that this process has fetched, if `record` was held."""
        try:
            job = read(record, job_type.policy)
        except Exception as error:  # noqa: BLE001, RUF100 - another producer's job may have any form
            self.end(record, of_crash(error), reminder)
            return
        is_step, is_last_attempt = steps.is_step(record), job.attempt >= job.max_attempts
        # Servers drop a step's schedule.
        early = (moment(job.record.get("scheduled_at") or now()) - now()).total_seconds()
        if is_step and early > 0:
            holding.hold([record], early, reminder)
            return

        running = Scope(job)
        outcome: Outcome | None
        if is_step and steps.is_cancelled(record):
            outcome = Outcome("cancelled", reason="cancelled before its retry")
        elif starts.begin(reminder or record, is_last_attempt):
            outcome = _execute(job_type, running)
        elif not (outcome := _of_lost_run(record, reminder)):
            return

        if outcome.kind == "snoozed" and is_step:
            # Completing a step would start the next one.
            holding.hold([record], outcome.seconds, reminder)
            return
        if outcome.kind == "snoozed":
            outcome = reporting.snooze(job, job_type.policy, outcome.seconds)
        if not outcome.may_wait and (state := reporting.final_state(outcome, is_last_attempt)):
            _prepare_end(job, job_type, state, outcome)
        self.end(record, outcome, reminder, is_last_attempt)
        running.await_call(self._stopping)

    def end(
        self,
        record: Record,
        outcome: Outcome,
        reminder: Record | None,
        is_last_attempt: bool = False,
    ) -> None:
        if outcome.may_wait:
            log.warning("%s %s waits; not ported: %s", record["type"], record["id"], outcome.reason)
            holding.hold([record], holding.wait_for(record), reminder)
            return
        if outcome.kind != "completed":
            summary = f"{record['type']} {record['id']} {outcome.kind}: {outcome.reason}"
            log.warning("%s", summary, exc_info=outcome.cause)
        if reporting.report(record, outcome, is_last_attempt):
            return
        log.warning("the server refused the outcome of %s, which is not active", record["id"])
        # A failure needs no more, since the lost lease is counted as one.
        if reporting.final_state(outcome, is_last_attempt) and _unended(record["id"], outcome):
            with self._lock:
                self._unreported[record["id"]] = outcome
                if len(self._unreported) > _MOST_UNREPORTED:
                    del self._unreported[next(iter(self._unreported))]
                reclaim = threading.Timer(_RECLAIM_SECONDS, self._reclaim, [record["id"], outcome])
                self._reclaims.add(reclaim)
                reclaim.start()

    def report_again(self, record: Record) -> bool:
        """Ends a job that has run and has been fetched again. False for any other."""
        if not (outcome := self._recall(record["id"]) or _earlier_end(record)):
            return False
        if outcome.kind in ("failed", "not_ported"):
            outcome = replace(outcome, kind="discarded")
        self.end(record, outcome, None)
        return True

    def finish(self) -> None:
        for reclaim in list(self._reclaims):
            reclaim.join()

    def _reclaim(self, job_id: str, outcome: Outcome) -> None:
        """Ends a job that ran here and is queued again, before another process repeats it."""
        if not (record := _unended(job_id, outcome)):
            self._recall(job_id)
        elif record["state"] == "active":
            self.report_again(record)
        # Deleting a step would leave its workflow running for ever.
        elif not steps.is_step(record) and self._recall(job_id):
            cancel_if_unfinished(job_id)
            log.warning("%s has run, and is cancelled so that it runs only once", job_id)

    def _recall(self, job_id: str) -> Outcome | None:
        with self._lock:
            return self._unreported.pop(job_id, None)


def _execute(job_type: JobType, running: Scope) -> Outcome:
    outcome = execute(job_type, running, partial(_has_ended, running.job.record["id"]))
    # Oban stores no result, so a handler may return what must not be kept.
    return outcome if job_type.policy.store_result else replace(outcome, value=ex.MISSING)


def _earlier_end(record: Record) -> Outcome | None:
    """An insert that arrives after its own resend revives the job on the Redis server."""
    if backend() != REDIS or not (record.get("completed_at") or record.get("cancelled_at")):
        return None
    if record.get("cancelled_at"):
        return Outcome("cancelled", reason=_SENT_TWICE)
    return Outcome("discarded" if record.get("error") else "completed", reason=_SENT_TWICE)


def _of_lost_run(record: Record, reminder: Record | None) -> Outcome | None:
    """What to report for a run that was never reported. None if there is no need any more."""
    time.sleep(_GRACE_SECONDS)
    if not still_claimed(record["id"], record.get("started_at")):
        return None
    # Its worker may have got as far as sending the job's next reminder, or its copy.
    if reminder and find(reporting.successor_id(reminder)):
        return None
    copy = find(reporting.successor_id(record))
    return reporting.moved_to(copy) if copy else DIED


def _prepare_end(job: Job, job_type: JobType, state: str, outcome: Outcome) -> None:
    if state == "discarded":
        # An operator may retry it.
        starts.release(job.record)
    unique = job.uniqueness(job_type.policy)
    if unique and tickets.are_needed(unique):
        prune_after = job_type.policy.tables.prune_after
        tickets.bury(job.record, state, reporting.storable(outcome), unique, prune_after)


def _unended(job_id: str, outcome: Outcome) -> Record | None:
    """A job whose outcome was refused, unless it is over."""
    record = find(job_id, ONCE_SEEN)
    if record and record["state"] not in FINISHED:
        return record
    # A job that was cancelled as it snoozed must not live on in its copy.
    copy = wire.moved_to({"result": outcome.result})
    if copy and record and record["state"] == "cancelled":
        cancel_if_unfinished(copy)
    return None


def _has_ended(job_id: str) -> bool:
    """Whether someone has cancelled a job that is running here."""
    try:
        return server().job(job_id)["state"] in ("cancelled", "discarded")
    except ServerError:
        return False
