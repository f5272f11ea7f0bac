"""Making a request through an outage, and telling a server's true answers from its faults."""

import functools
import logging
import math
import time
from collections.abc import Callable
from typing import TypeVar

from . import scope
from .server import ServerError, server

log = logging.getLogger(__name__)
T = TypeVar("T")

REDIS, POSTGRES = "redis", "postgres"
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.025, 2.0
# How often a sound server must answer 404 before a thing that may well be missing is.
_DOUBTS_OF_MISSING = 8
# How long a caller waits, and how often a sound server must answer 404 or 500 to be believed.
_seconds, _doubts = 15.0, 8


def wait_for_ever() -> None:
    """For a worker process, where giving up would spend an attempt or repeat a job."""
    global _seconds, _doubts
    _seconds, _doubts = math.inf, 60


def patiently(request: Callable[[], T]) -> T:
    """Makes a request that is safe to repeat, until the server gives an answer to believe."""
    return _repeated(request, _doubts)


def if_there(request: Callable[[], T], surely: bool = True) -> T | None:
    """Like `patiently`, for a request about something that may be missing. None if it is."""
    try:
        return _repeated(request, _doubts, _DOUBTS_OF_MISSING if surely else 1)
    except ServerError as error:
        if error.status != 404:
            raise
        return None


@functools.cache
def backend() -> str:
    """What the server stores its jobs in, if it says. Refuses one that would run jobs wrongly."""
    manifest = _repeated(server().manifest, math.inf)
    implementation, offers = manifest.get("implementation") or {}, manifest.get("capabilities")
    kind = str(implementation.get("backend", ""))
    if kind == "memory" or implementation.get("name") == "ojs-backend-lite":
        raise ServerError("the lite server runs cancelled and discarded jobs; use another", 400)
    for need in ("delayed_jobs", "unique_jobs"):
        if isinstance(offers, dict) and offers.get(need) is False:
            raise ServerError(f"this server's manifest says that it has no {need}", 400)
    return kind


def is_tried_server() -> bool:
    return backend() in (REDIS, POSTGRES)


def _repeated(request: Callable[[], T], doubts: float, missing: float = math.inf) -> T:
    pause, give_up_at = _SHORTEST_PAUSE, time.monotonic() + _seconds
    while True:
        try:
            return request()
        except ServerError as error:
            is_callers = not error.connected and _seconds < math.inf
            if is_callers or not (error.is_outage or error.is_doubtful):
                raise
            if error.is_doubtful and doubts < math.inf and _is_sound():
                if error.status == 404 and missing < math.inf:
                    missing, pause = missing - 1, _SHORTEST_PAUSE
                else:
                    doubts -= 1
                if not (doubts and missing):
                    raise
            wait = max(pause, error.retry_after)
            if time.monotonic() + wait > give_up_at:
                # Not as a 404, which a caller would take at its word.
                raise ServerError(str(error), 503, error.retry_after) from None
            if pause < _LONGEST_PAUSE <= pause * 2:
                log.warning("%s; waiting", error)
        time.sleep(wait)
        pause = min(pause * 2, _LONGEST_PAUSE)


def _is_sound() -> bool:
    """Whether the server reaches its database, and finds the job that is known to be there."""
    try:
        server().health()
    except ServerError as error:
        if error.status != 404 or is_tried_server():
            return False
    try:
        if (running := scope.current.get()) and running.job.record:
            server().job(running.job.record["id"])
    except ServerError:
        return False
    return True
