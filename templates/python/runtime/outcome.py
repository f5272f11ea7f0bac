"""What a handler's return value, or its crash, means for the job."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from .. import ex
from ..ex import Atom
from ..ex.errors import is_dot_on_nil
from ..ex.exceptions import format_banner
from .encoding import plain
from .failures import CRASH_ERROR, PERFORM_ERROR, TIMEOUT_ERROR
from .job import Job
from .options import seconds_of
from .policy import Policy, Tables

Kind = Literal["completed", "failed", "cancelled", "discarded", "snoozed", "not_ported"]


@dataclass(frozen=True)
class Outcome:
    kind: Kind
    value: Any = ex.MISSING  # the value of `{:ok, value}`
    reason: str = ""
    error_type: str = ""
    seconds: int = 0  # of a snooze
    cause: BaseException | None = None
    # After a run without a server, the jobs that the handler would have inserted.
    enqueued: list[Job] = field(default_factory=list)
    error: str = ""  # the failure as Oban records it in `job.errors`
    may_wait: bool = False  # it met unported code before any effect, so it can start afresh

    @property
    def result(self) -> Any:
        """The value as JSON, or `ex.MISSING` if there is none or it has no JSON form."""
        if self.value is ex.MISSING:
            return ex.MISSING
        try:
            return plain(self.value)
        except (ex.Raised, ex.NotPorted, ValueError, RecursionError):
            return ex.MISSING


_DEATH = "its worker died, or lost the server for longer than the lease"
DIED = Outcome(
    "failed", reason=_DEATH, error_type=CRASH_ERROR, error=f"** ({CRASH_ERROR}) {_DEATH}"
)


def of_return(returned: object, policy: Policy) -> Outcome:
    """As in Oban, anything that its version does not know as a failure or a snooze completes."""
    since = policy.tables.since

    def stopped(kind: Kind, reason: object) -> Outcome:
        error = f"** ({PERFORM_ERROR}) {policy.worker} failed with {ex.inspect(returned)}"
        return Outcome(kind, reason=ex.inspect(reason), error_type=PERFORM_ERROR, error=error)

    if returned is Atom.discard and since(2):
        return stopped("discarded", returned)
    if not isinstance(returned, tuple):
        return Outcome("completed")
    match returned:
        case (Atom.ok, value):
            return Outcome("completed", value)
        case (Atom.error, reason):
            return stopped("failed", reason)
        case (Atom.cancel, reason) if since(2, 13):
            return stopped("cancelled", reason)
        case (Atom.discard, reason) if since(2, 1):
            return stopped("discarded", reason)
        case (Atom.snooze, period) if (seconds := _snooze(period, policy.tables)) is not None:
            return Outcome("snoozed", seconds=seconds)
    return Outcome("completed")


def of_crash(crash: BaseException) -> Outcome:
    match crash:
        case AttributeError() if is_dot_on_nil(crash):
            return replace(of_crash(ex.Raised(ex.rescued(crash))), cause=crash)
        case ex.NotPorted():
            return Outcome("not_ported", reason=str(crash), error_type="NotPorted", cause=crash)
        case ex.Thrown() | ex.Exited():
            kind, value = ex.caught(crash)
            reason, error_type = f"({kind}) {ex.inspect(value)}", CRASH_ERROR
            error = f"** ({CRASH_ERROR}) {format_banner(kind, value)}"
        case ex.Raised():
            reason, error_type = str(crash), crash.value.module_name
            error = f"** {reason}"
        case _:
            error_type = type(crash).__name__
            reason = f"({error_type}) {crash}"
            # Translated code leaves a division by zero to Python.
            is_elixirs = isinstance(crash, ArithmeticError)
            error = format_banner(*ex.caught(crash)) if is_elixirs else f"** {reason}"
    return Outcome("failed", reason=reason, error_type=error_type, error=error, cause=crash)


def of_timeout(worker: str, limit_ms: float) -> Outcome:
    reason = f"{worker} timed out after {limit_ms}ms"
    error = f"** ({TIMEOUT_ERROR}) {reason}"
    return Outcome("failed", reason=reason, error_type=TIMEOUT_ERROR, error=error)


def _snooze(period: object, tables: Tables) -> int | None:
    seconds = seconds_of(period, tables, pairs_since=(2, 20, 3))
    if seconds is None or not tables.since(2):
        return None
    if not tables.since(2, 7):
        return max(seconds, 0)
    return seconds if seconds >= (0 if tables.since(2, 15) else 1) else None
