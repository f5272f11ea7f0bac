"""A job's failed attempts, as `job.errors` shows them."""

from datetime import datetime, timedelta

from .encoding import moment, timestamp
from .server import Record

PERFORM_ERROR = "Oban.PerformError"
TIMEOUT_ERROR = "Oban.TimeoutError"
CRASH_ERROR = "Oban.CrashError"


def errors(record: Record, carried: Record, worker: str, inserted_at: datetime) -> list[Record]:
    """Those from before the job was copied, and then those that the server has."""
    stored = [
        {"at": _time(failure), "attempt": number, "error": failure.get("message")}
        for number, failure in enumerate(record.get("errors") or (), carried.get("attempts", 0) + 1)
    ]
    return [
        {
            "at": error["at"] or timestamp(inserted_at),
            "attempt": error["attempt"],
            "error": _in_full(error["error"] or "", worker),
        }
        for error in (*carried.get("errors", ()), *stored)
    ]


def retry_time(record: Record) -> datetime | None:
    """When a job that has failed was due again. Only the PostgreSQL server says."""
    if not record.get("errors"):
        return None
    times = [record[name] for name in ("scheduled_at", "enqueued_at") if record.get(name)]
    return retry_due(record) or max(map(moment, times), default=None)


def retry_due(record: Record) -> datetime | None:
    """The end of the wait after a job's last failure, if that can be worked out."""
    failed_at = record.get("errors") and _time(record["errors"][-1])
    if failed_at and record.get("retry_delay_ms") and record["state"] != "discarded":
        return moment(failed_at) + timedelta(milliseconds=record["retry_delay_ms"])
    return None


def _time(failure: Record) -> str | None:
    """Servers record no time for a failure, so the worker sends one."""
    return (failure.get("details") or {}).get("at") or failure.get("occurred_at")


def _in_full(text: str, worker: str) -> str:
    """A job may have waited since workers stored only the reason, without Oban's words."""
    if text.startswith("** "):
        return text
    if text.startswith(("(throw) ", "(exit) ")):
        return f"** ({CRASH_ERROR}) ** {text}"
    if text.startswith("("):
        return f"** {text}"
    if text.startswith("not ported: "):
        return f"** (NotPorted) {text}"
    if text.startswith(f"{worker} timed out "):
        return f"** ({TIMEOUT_ERROR}) {text}"
    return f"** ({PERFORM_ERROR}) {worker} failed with {{:error, {text}}}"
