"""One run of one handler, in a thread of its own so that it can be timed out or cancelled."""

import asyncio
import contextvars
import ctypes
import functools
import inspect
import math
import threading
import time
import uuid
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from dataclasses import replace

from .. import ex
from ..ex.gate import current_run
from . import scope, wire
from .encoding import now, plain
from .failures import PERFORM_ERROR
from .instances import node
from .job import Job, unsent
from .outcome import Outcome, of_crash, of_return, of_timeout
from .policy import Policy, Tables
from .project import Handler, JobType

# How often a long job is checked for having been cancelled.
WATCH_SECONDS = 3.0
# Stands for this process in `attempted_by`.
_PRODUCER = str(uuid.uuid4())


def run(
    job_type: JobType,
    args: object,
    attempt: int = 1,
    instance: str | None = None,
    compared: list[dict[str, object]] | None = None,
) -> Outcome:
    """Runs a handler with no server. Jobs that it inserts are listed and not sent."""
    job = replace(
        unsent(wire.placed(job_type.policy.new(plain(args), instance=instance))),
        id="local",
        state="executing",
        attempt=attempt,
        attempted_at=now(),
    )
    enqueued: list[Job] = []
    return replace(execute(job_type, scope.Scope(job, enqueued, compared)), enqueued=enqueued)


def execute(
    job_type: JobType,
    running: scope.Scope,
    is_cancelled: Callable[[], bool] = lambda: False,
    shadow: bool = False,
) -> Outcome:
    by = _attempted_by(running.job, job_type.policy.tables)
    running.job = replace(running.job, conf=running.job.instance.conf(), attempted_by=by)
    with scope.entered(running, shadow) as this_run:
        watch = functools.partial(_watch, running=running, is_cancelled=is_cancelled)
        outcome = job_type.calls.run(running, watch) if job_type.calls else watch(job_type)
    # A port that has lost its mark may have had an effect unseen.
    if outcome.kind == "not_ported" and not this_run.had_effect and not job_type.ungated():
        return replace(outcome, may_wait=True)
    return outcome


def _attempted_by(job: Job, tables: Tables) -> list[str]:
    if not tables.since(2, 6):
        return [node(), job.queue, _PRODUCER]
    has_id = job.instance.is_pro or (
        tables.since(2, 15, 2) and job.instance.engine != "Oban.Engines.Lite"
    )
    return [node(), _PRODUCER] if has_id else [node()]


def _watch(job_type: JobType, running: scope.Scope, is_cancelled: Callable[[], bool]) -> Outcome:
    callback = running.job.carried.get("callback")
    handler = job_type.callbacks.get(callback) if callback else job_type.perform
    if handler is None:
        return of_crash(ex.NotPorted(f"the batch callback {callback}"))
    try:
        job_type.check_args(handler, running.job.args)
        limit_ms = _timeout_ms(job_type, running.job)
    except BaseException as error:  # noqa: BLE001, RUF100 - no handler may take the worker down
        return of_crash(error)

    deadline = time.monotonic() + limit_ms / 1000
    call = _Call(handler, running, job_type.policy)
    current_run().on_stop.append(running.over.set)
    call.start()
    while not running.over.wait(min(deadline - time.monotonic(), WATCH_SECONDS)):
        if time.monotonic() >= deadline:
            call.interrupt()
            return of_timeout(running.job.worker, limit_ms)
        if is_cancelled():
            running.cancelled = True
            break
    if running.cancelled:
        call.interrupt()
        return Outcome("cancelled", reason="cancelled while running", error_type=PERFORM_ERROR)
    if crash := current_run().crash:
        call.interrupt()
        return of_crash(crash)
    return call.outcome


def _timeout_ms(job_type: JobType, job: Job) -> float:
    if job_type.timeout is None:
        return job_type.policy.timeout_ms or math.inf
    limit = job_type.timeout(job)
    if limit is ex.Atom.infinity:
        return math.inf
    if type(limit) is not int:
        raise ex.case_clause_error(limit)
    return limit


@functools.cache
def _async_loop() -> asyncio.AbstractEventLoop:
    """All `async` handlers share one loop, so that they can share connections."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="async-handlers", daemon=True).start()
    return loop


class _Call(threading.Thread):
    _loop_lock = threading.Lock()

    def __init__(self, handler: Handler, running: scope.Scope, policy: Policy) -> None:
        super().__init__(daemon=True)
        self._handler, self._running, self._policy = handler, running, policy
        self._callers_context, self._run = contextvars.copy_context(), current_run()
        self._stop_async: Future[None] | None = None
        # Held while deciding to interrupt, since a thread's id is reused once it ends.
        self._ending = threading.Lock()
        self._returned = False
        self.outcome = Outcome("failed", reason="the handler failed with an unprintable error")

    def run(self) -> None:
        try:
            try:
                self.outcome = self._callers_context.run(self._perform)
            finally:
                with self._ending:
                    self._returned = True
                self._running.over.set()
        except ex.Interrupted:
            pass

    def _perform(self) -> Outcome:
        try:
            returned = self._handler(self._running.job)
            if not inspect.isawaitable(returned):
                return of_return(returned, self._policy)
            with self._loop_lock:
                self._stop_async = Future()
                awaited = _awaited(returned, self._policy, self._stop_async)
                task = asyncio.run_coroutine_threadsafe(awaited, _async_loop())
            return task.result()
        except BaseException as error:  # noqa: BLE001, RUF100 - no handler may take the worker down
            return of_crash(error)

    def interrupt(self) -> None:
        """Python cannot kill a thread. This stops it as soon as its current call returns."""
        self._running.interrupted = self
        self._run.stop()
        with self._ending:
            if self._stop_async:
                self._stop_async.set_result(None)
            elif not self._returned:
                thread = ctypes.c_ulong(self.ident or 0)
                ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(ex.Interrupted))


async def _awaited(returned: Awaitable[object], policy: Policy, stop: Future[None]) -> Outcome:
    """Ends only when the handler has, even if it is slow to be cancelled."""
    if task := asyncio.current_task():
        asyncio.wrap_future(stop).add_done_callback(lambda _: task.cancel())
    try:
        return of_return(await returned, policy)
    except BaseException as error:  # noqa: BLE001, RUF100 - SystemExit would stop the shared loop
        return of_crash(error)
