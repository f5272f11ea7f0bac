"""Making a request through an outage, and telling a server's true answers from its faults."""

import functools
import logging
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from .server import ServerError, server

log = logging.getLogger(__name__)
T = TypeVar("T")

REDIS, POSTGRES = "redis", "postgres"
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.025, 2.0
# How many quick 404s show that a thing is missing. For one that was seen, no number of them does.
AT_A_GLANCE, SURELY, ONCE_SEEN = 1, 8, math.inf
# How long a caller waits, and how often a healthy server must answer 404 or 500 to be believed.
_seconds, _doubts = 15.0, 8
_witness: ContextVar[str | None] = ContextVar("witness", default=None)
_brief: ContextVar[float] = ContextVar("brief", default=math.inf)


@contextmanager
def briefly() -> Iterator[None]:
    """Has even a worker process give up during an outage."""
    token = _brief.set(15.0)
    try:
        yield
    finally:
        _brief.reset(token)


@contextmanager
def witnessed_by(job_id: str) -> Iterator[None]:
    """Names a job that is on the server. No quick 404 is believed while that one gets a 404 too."""
    token = _witness.set(job_id)
    try:
        yield
    finally:
        _witness.reset(token)


def wait_for_ever() -> None:
    """For a worker process, where giving up would spend an attempt or repeat a job."""
    global _seconds, _doubts
    _seconds, _doubts = math.inf, 60


def patiently(request: Callable[[], T]) -> T:
    """Makes a request that is safe to repeat, until the server gives an answer to believe."""
    return _repeated(request, _doubts)


def if_there(request: Callable[[], T], missing: float = SURELY) -> T | None:
    """Like `patiently`, for a request about something that may be missing. None if it is."""
    try:
        return _repeated(request, _doubts, missing)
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
    pause, give_up_at = _SHORTEST_PAUSE, time.monotonic() + min(_seconds, _brief.get())
    while True:
        try:
            return request()
        except ServerError as error:
            is_callers = not error.connected and give_up_at < math.inf
            if is_callers or not (error.is_outage or error.is_doubtful):
                raise
            if error.is_doubtful and doubts < math.inf and _is_healthy():
                if error.status == 404 and missing < math.inf and _finds_witness():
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


def _is_healthy() -> bool:
    try:
        server().health()
    except ServerError as error:
        return error.status == 404 and not is_tried_server()
    return True


def _finds_witness() -> bool:
    try:
        if job_id := _witness.get():
            server().job(job_id)
    except ServerError:
        return False
    return True
