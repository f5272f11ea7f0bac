"""Telling the server how a run ended."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from .. import ex
from . import steps, wire
from .delivery import cancel_if_unfinished
from .encoding import encode, from_now, moment, now, timestamp
from .failures import TIMEOUT_ERROR
from .ids import derived_id
from .job import Job
from .outcome import Outcome, of_crash
from .patience import patiently
from .policy import Policy
from .server import Record, ServerError, server
from .unique import in_turn, insert_successor

_LONGEST_MESSAGE = 4000
_LARGEST_RESULT = 500_000


def snooze(job: Job, policy: Policy, seconds: int) -> Outcome:
    """No server can reschedule a job, so a delayed copy goes on and this one completes."""
    copy = replace(_snoozed(job, policy).again(policy), at=from_now(seconds))
    try:
        with in_turn(copy):
            return moved_to(insert_successor(copy, "active", successor_id(job.record)))
    except ServerError as error:
        return of_crash(error)


def successor_id(record: Record) -> str:
    """For the job that takes this one's place. Whoever fetches this one again can look for it."""
    return derived_id(record["id"], "successor", at=moment(record["created_at"]))


def moved_to(successor: Record) -> Outcome:
    return Outcome("completed", {wire.OURS: {"moved_to": successor["id"]}})


def _snoozed(job: Job, policy: Policy) -> Job:
    """Oban 2.24 and Pro give the attempt back and count the snooze. Before, Oban added one."""
    if not (job.instance.is_pro or policy.tables.since(2, 24)):
        return replace(job, max_attempts=job.max_attempts + 1)
    count = job.meta.get("snoozed")
    meta = job.meta | {"snoozed": count + 1 if ex.is_integer(count) else 1}
    if job.instance.is_pro and job.scheduled_at:
        meta.setdefault("orig_scheduled_at", round(job.scheduled_at.timestamp() * 1e6))
    return replace(job, attempt=job.attempt - 1, meta=meta)


def final_state(outcome: Outcome, is_last_attempt: bool) -> str | None:
    """The state in which an outcome leaves its job for good, if it does."""
    if outcome.kind in ("completed", "cancelled", "discarded"):
        return outcome.kind
    return "discarded" if is_last_attempt else None


def report(record: Record, outcome: Outcome, is_last_attempt: bool) -> bool:
    """False if the server refused, since the job is no longer active."""
    if len(encode(steps.recording(record, outcome.value))) > _LARGEST_RESULT:
        outcome = Outcome("discarded", reason="the value to record takes more than 500 kB")
    state = final_state(outcome, is_last_attempt)
    if state is None:
        return _fail(record, outcome)
    if state == "cancelled" and not steps.is_step(record):
        cancel_if_unfinished(record["id"])
        return True
    with steps.ending(record, state, outcome.value):
        if state == "completed":
            return acknowledge(record, storable(outcome))
        return _fail(record, outcome)


def acknowledge(record: Record, result: object = None) -> bool:
    request = partial(server().ack, record["id"], result)
    return _told(record, request, lambda current: current["state"] == "completed")


def storable(outcome: Outcome) -> object:
    """A result that the server would refuse is left out, so that the job still completes."""
    result = outcome.result
    return None if result is ex.MISSING or len(encode(result)) > _LARGEST_RESULT else result


def _fail(record: Record, outcome: Outcome) -> bool:
    failed = len(record.get("errors") or ())
    return _told(
        record,
        lambda: server().nack(record["id"], _error(outcome)),
        lambda current: len(current.get("errors") or ()) > failed,
    )


def _told(record: Record, request: Callable[[], None], shows: Callable[[Record], bool]) -> bool:
    """Servers take a report from anyone, so a repeated one could end the job's next attempt."""
    was_sent = False

    def attempt() -> None:
        nonlocal was_sent
        if not (was_sent and shows(server().job(record["id"]))):
            was_sent = True
            request()

    try:
        patiently(attempt)
    except ServerError as error:
        if error.status != 409:
            raise
        return False
    return True


def _error(outcome: Outcome) -> Record:
    code = "timeout" if outcome.error_type == TIMEOUT_ERROR else "handler_error"
    message = f"not ported: {outcome.reason}" if outcome.kind == "not_ported" else outcome.reason
    message = outcome.error or message
    printable = message[:_LONGEST_MESSAGE].replace("\0", "?").encode(errors="replace").decode()
    return {
        "code": "cancelled" if outcome.kind == "cancelled" else code,
        "message": printable or outcome.kind,
        "retryable": outcome.kind in ("failed", "not_ported"),
        "details": {"type": outcome.error_type, "at": timestamp(now())},
    }
