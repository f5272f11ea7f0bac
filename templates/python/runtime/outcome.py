"""What a handler's return value, or its crash, means for the job."""

from dataclasses import dataclass, field
from typing import Any, Literal

from .. import ex
from ..ex import Atom
from .encoding import plain
from .job import Job
from .options import seconds_of

Kind = Literal["completed", "failed", "cancelled", "discarded", "snoozed", "not_ported"]

# The class of error that Oban records for an error tuple.
PERFORM_ERROR = "Oban.PerformError"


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

    @property
    def result(self) -> Any:
        """The value as JSON, or `ex.MISSING` if there is none or it has no JSON form."""
        if self.value is ex.MISSING:
            return ex.MISSING
        try:
            return plain(self.value)
        except (ex.Raised, ex.NotPorted, ValueError, RecursionError):
            return ex.MISSING


def of_return(returned: object) -> Outcome:
    """As in Oban, anything that is not a known failure or snooze completes the job."""
    if returned is Atom.discard:
        return _stopped("discarded", returned)
    if not isinstance(returned, tuple):
        return Outcome("completed")
    match returned:
        case (Atom.ok, value):
            return Outcome("completed", value)
        case (Atom.error, reason):
            return _stopped("failed", reason)
        case (Atom.cancel, reason):
            return _stopped("cancelled", reason)
        case (Atom.discard, reason):
            return _stopped("discarded", reason)
        case (Atom.snooze, period) if (seconds := seconds_of(period)) is not None and seconds >= 0:
            return Outcome("snoozed", seconds=seconds)
    return Outcome("completed")


def of_crash(error: BaseException) -> Outcome:
    match error:
        case ex.NotPorted():
            return Outcome("not_ported", reason=str(error), error_type="NotPorted", cause=error)
        case ex.Thrown() | ex.Exited():
            kind, value = ex.caught(error)
            reason, error_type = f"({kind}) {ex.inspect(value)}", "Oban.CrashError"
        case ex.Raised():
            reason, error_type = str(error), error.value.name
        case _:
            error_type = type(error).__name__
            reason = f"({error_type}) {error}"
    return Outcome("failed", reason=reason, error_type=error_type, cause=error)


def _stopped(kind: Kind, reason: object) -> Outcome:
    return Outcome(kind, reason=ex.inspect(reason), error_type=PERFORM_ERROR)
