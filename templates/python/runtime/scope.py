"""The run that the calling code is part of."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from ..ex.gate import Run, running
from .job import Job

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.1


@dataclass
class Scope:
    job: Job
    # In a run without a server, the jobs that would have been inserted. Otherwise None.
    enqueued: list[Job] | None = None
    compared: list[dict[str, object]] | None = None  # in `run --compare`, each call of a port
    cancelled: bool = False
    # Set when the handler has returned, or should be stopped.
    over: threading.Event = field(default_factory=threading.Event)
    interrupted: threading.Thread | None = None  # the handler's, if it was given up on

    def await_call(self, stopping: threading.Event) -> None:
        """A call that could not be stopped still counts towards its queue's limit."""
        if not (call := self.interrupted):
            return
        call.join(_POLL_SECONDS)
        if call.is_alive():
            log.warning("%s keeps its slot until the call that it is in returns", self.job.id)
        while call.is_alive() and not stopping.is_set():
            call.join(_POLL_SECONDS)


current: ContextVar[Scope | None] = ContextVar("scope", default=None)


@contextmanager
def entered(scope: Scope, shadow: bool = False) -> Iterator[Run]:
    token = current.set(scope)
    try:
        with running(shadow) as run:
            yield run
    finally:
        current.reset(token)


def dry_run() -> list[Job] | None:
    scope = current.get()
    return scope.enqueued if scope else None
