"""Noticing that a job's worker died while running it, which spends an attempt as on Oban.

When a lease runs out, the Redis and PostgreSQL servers queue the job again and count nothing. They
do the same for a job whose fetch was never answered, or that an operator retries. Where taking one
for the other would do harm, a note on the server says whether the job had started.
"""

from datetime import timedelta

from . import failures, wire
from .delivery import cancel_if_unfinished, find, push
from .encoding import moment
from .ids import derived_id
from .patience import AT_A_GLANCE, SURELY, is_tried_server
from .server import Record

# A server keeps a note for days after it has expired.
_START_SECONDS = 5
# Servers queue a scheduled job within a second of its time.
_PROMOTION = timedelta(seconds=2)


def begin(record: Record, is_last_attempt: bool) -> bool:
    """Call before a job runs. False if its last run never ended, and must be counted instead."""
    is_reminder = record["type"] == wire.REMINDER
    # Other servers count the attempt themselves, but a reminder's is not its job's.
    if not (is_reminder or is_tried_server()):
        return True
    # A first attempt that is not the last is the common case, and costs no request.
    is_noted = is_reminder or is_last_attempt or not _is_first_and_unscheduled(record)
    failed = 0 if is_reminder else len(record.get("errors") or ())
    place = 0
    if has_come_back(record) or (is_reminder and record.get("errors")):
        place, has_started = _last_note(record["id"], failed, missing=SURELY)
        if has_started or not (place or is_noted):
            return False
    if is_noted or place:
        _write(record["id"], failed, place, started=True)
    return True


def release(record: Record) -> None:
    """Call before a job is given back or discarded, so that its return is not taken for a death."""
    if is_tried_server():
        place, has_started = _last_note(record["id"], 0, missing=AT_A_GLANCE)
        if has_started or not place:
            _write(record["id"], 0, place, started=False)


def has_come_back(record: Record) -> bool:
    """Whether the job was queued again after it was due."""
    if not record.get("enqueued_at"):
        return False
    due = moment(record["created_at"])
    if not _is_first_and_unscheduled(record):
        due = max(due, moment(failures.retry_due(record) or record.get("scheduled_at") or due))
        due += _PROMOTION
    return moment(record["enqueued_at"]) > due


def _is_first_and_unscheduled(record: Record) -> bool:
    scheduled_at = record.get("scheduled_at")
    is_scheduled = scheduled_at and moment(scheduled_at) > moment(record["created_at"])
    return not (record.get("errors") or is_scheduled)


def _last_note(job_id: str, failed: int, missing: int) -> tuple[int, bool]:
    """The first free place in an attempt's row of notes, and what the one before it says."""
    place, has_started = 0, False
    while note := find(derived_id(job_id, "run", failed, place), missing):
        place, has_started = place + 1, note["meta"]["note"]["started"]
    return place, has_started


def _write(job_id: str, failed: int, place: int, started: bool) -> None:
    note = wire.note([], {"started": started}, _START_SECONDS if started else None)
    record, _ = push(note | {"id": derived_id(job_id, "run", failed, place)})
    if not started:
        # A job may come back after any time, and servers never delete a cancelled note.
        cancel_if_unfinished(record["id"])
