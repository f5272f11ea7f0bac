"""The worker process: what it serves, and what it does with each kind of job that it fetches."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from weakref import WeakValueDictionary

from .. import ex
from . import holding, patience, reporting, wire
from .attempts import Attempts
from .bridge import Bridge, is_plain
from .delivery import cancel_if_unfinished, still_claimed, whole
from .job import Job
from .outcome import Outcome, of_crash
from .project import Project, on_serving
from .scope import Scope, entered
from .server import SHORTEST_LEASE, Record, Served, lease_seconds, server
from .ticks import Ticks

log = logging.getLogger(__name__)

_OWN_JOBS_AT_ONCE = 4
_ROUND_SECONDS = 5


def limits(project: Project, only: Sequence[str] = ()) -> dict[str, int]:
    """The queues to serve: those named, even if paused, or else all that are not."""
    known = {queue.name: queue.limit for queue in project.queues}
    if only:
        names = [name if name in known else project.tables.queue_name(name) for name in only]
        # A name stands for every instance's queue of that name.
        renames = [instance.queues for instance in project.tables.instances]
        names += [own[name] for name in names for own in renames if name in own]
        return {name: known.get(name, 1) for name in names}
    return {queue.name: queue.limit for queue in project.queues if not queue.paused}


class Worker:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._stopping = threading.Event()
        self._bridge = Bridge(project, self._stopping)
        self._ticks = Ticks(project, self._bridge)
        self._holder = holding.Holder(self._stopping)
        self._attempts = Attempts(self._stopping)
        self._turns: WeakValueDictionary[str, threading.Semaphore] = WeakValueDictionary()
        self._lock = threading.Lock()
        self._waiting_types: set[str] = set()

    def serve(self, queues: dict[str, int]) -> None:
        lease = lease_seconds()
        patience.wait_for_ever()
        # The first request shows a wrong address, token or kind of server at once.
        patience.backend()
        self._bridge.publish(queues)
        own = dict.fromkeys((self._project.own_name("copies"), wire.MARKS), _OWN_JOBS_AT_ONCE)
        served = {name: Served(limit, lease) for name, limit in (queues | own).items()}
        if self._ticks.reboots():
            served[self._ticks.elect()["queue"]] = Served(1, SHORTEST_LEASE)
        for start in on_serving:
            start(self._project, queues, self._stopping)
        threading.Thread(target=self._make_rounds, args=[queues], daemon=True).start()
        log.info("serving %s", ", ".join(f"{name} ({limit})" for name, limit in queues.items()))
        server().serve(served, self.process, self._stopping)
        self._holder.finish()
        self._attempts.finish()

    def process(self, record: Record) -> None:
        try:
            with patience.witnessed_by(record["id"]), self._turn(record["id"]) as has_waited:
                if not has_waited or still_claimed(record["id"], record.get("started_at")):
                    self._process(whole(record))
        except Exception:
            log.exception(
                "%s %s is left for the server to offer again", record["type"], record["id"]
            )

    def _make_rounds(self, queues: dict[str, int]) -> None:
        while not self._stopping.wait(_ROUND_SECONDS):
            try:
                self._ticks.make_up()
                self._bridge.publish(queues)
            except Exception:
                log.exception("the server's cron entries could not be checked")

    @contextmanager
    def _turn(self, job_id: str) -> Iterator[bool]:
        """A job can be fetched again while this process still runs or reports it."""
        with self._lock:
            turn = self._turns.setdefault(job_id, threading.Semaphore())
        has_waited = not turn.acquire(blocking=False) and turn.acquire()
        try:
            yield has_waited
        finally:
            turn.release()

    def _process(self, record: Record) -> None:
        if record["type"] == wire.REMINDER:
            self._wake(record)
        elif record["type"] == wire.LEADER and self._ticks.lead(record, self._stopping):
            return
        elif record["type"] in (wire.LEADER, wire.NOTE):
            reporting.acknowledge(record)
        else:
            self._handle(record)

    def _wake(self, reminder: Record) -> None:
        job_type, jobs = holding.type_of(reminder), holding.jobs_of(reminder)
        if not (self._project.is_ready(job_type) or self._bridge.is_for_oban(job_type)):
            # Some other project's worker may share the queue.
            if not self._project.knows(job_type) and patience.is_tried_server():
                self._holder.release_soon(reminder)
            else:
                holding.postpone(reminder)
        elif len(jobs) > 1:
            holding.split(reminder)
        else:
            [(job_id, started_at)] = jobs.items()
            with self._turn(job_id):
                if record := still_claimed(job_id, started_at):
                    # Its holder may have died before it set the lease.
                    holding.keep(record["queue"], [job_id])
                    self._handle(record, reminder)
            reporting.acknowledge(reminder)

    def _handle(self, record: Record, reminder: Record | None = None) -> None:
        attached, name, stages = wire.attached(record), record["type"], self._project.workflows
        # A job that has run must not run again, nor go back to Oban.
        if self._attempts.report_again(record):
            return
        if is_plain(record) and (outcome := self._bridge.take(record, reminder is not None)):
            self._attempts.end(record, outcome, reminder)
        elif not stages and ("send" in attached or "then" in attached):
            self._hold(record, reminder)
        elif stages and "send" in attached and not stages.counts(attached["send"]):
            cancel_if_unfinished(record["id"])
        elif stages and "then" in attached:
            action = partial(stages.resume, attached["then"], record)
            self._attempts.end(record, _triggered(action), reminder)
        elif "cron" in attached and self._project.knows(name):
            self._attempts.end(record, _triggered(partial(self._ticks.fire, record)), reminder)
        elif self._project.is_ready(name):
            self._attempts.run(record, self._project.job_type(name), reminder)
        else:
            self._hold(record, reminder)

    def _hold(self, record: Record, reminder: Record | None) -> None:
        if reminder:
            holding.hold([record], holding.wait_for(record), reminder)
            return
        if (name := record["type"]) not in self._waiting_types:
            self._waiting_types.add(name)
            log.warning("%s cannot run here yet; its jobs stay on the server", name)
        self._holder.hold_soon(record)


def _triggered(action: Callable[[], None]) -> Outcome:
    with entered(Scope(Job())) as run:
        try:
            action()
        except BaseException as error:  # noqa: BLE001, RUF100 - it may be NotPorted
            may_wait = isinstance(error, ex.NotPorted) and not run.had_effect
            return replace(of_crash(error), may_wait=may_wait)
    return Outcome("completed")
