"""Working beside Oban, while the Elixir application switches over one worker at a time.

The application's bridge publishes its routes on the server, and workers publish what they serve.
Without routes all this is idle.
"""

import logging
import math
import threading
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from .. import ex
from . import entries, starts, wire
from .delivery import push
from .encoding import moment
from .execution import execute
from .ids import derived_id
from .job import read
from .outcome import Outcome
from .patience import is_tried_server
from .project import Project
from .scope import Scope
from .server import Record

log = logging.getLogger(__name__)

# A job runs here by routes this old. It is handed back only by fresher ones, since it would
# then stay on Oban.
_USUAL_AGE, _FRESH_AGE = 2.0, 0.25
# On some servers an entry can only be changed by deleting it first.
_ROUTES_OUTLAST = 30
_LEAP_DAY = "0 0 29 2 *"
_HANDED_BACK = ("id", "type", "args", "meta", "priority", "tags", "max_attempts", "created_at")
_RETURN_OPTIONS = {
    "retry": {"max_attempts": 100, "initial_interval": "PT30S", "on_exhaustion": "dead_letter"}
}


@dataclass(frozen=True)
class Routes:
    oban: frozenset[str]
    ojs: frozenset[str]
    cron: Record
    queues: Mapping[str, str]  # each job type's, as the application has it

    @staticmethod
    def among(project: Project, listed: dict[str, Record]) -> "Routes | None":
        if not (found := _published(listed, project.own_name("routes"))):
            return None
        oban, ojs = frozenset(found["oban"]), frozenset(found["ojs"])
        return Routes(oban, ojs, found["cron"], found.get("queues", {}))

    def hands_over(self, job_type: str) -> bool:
        return job_type in self.cron or job_type not in self.oban | self.ojs


class Bridge:
    def __init__(self, project: Project, stopping: threading.Event) -> None:
        self._project, self._stopping = project, stopping
        self._entries: dict[str, Record] = {}
        self._routes: Routes | None = None
        self._read_at = self._routes_seen_at = -math.inf
        self._reading = threading.Lock()
        self._has_published = False
        self._warnings: set[str] = set()

    def take(self, record: Record, was_held: bool) -> Outcome | None:
        """Deals with a copy, or a job that belongs on Oban. None for a job that is to run here."""
        if copy := wire.carried(record).get("copy"):
            if copy["route"] != "shadow":
                return Outcome("completed")
            shadow = self._shadow(record | {"queue": copy["queue"]})
            return Outcome("completed", {wire.OURS: {"shadow": shadow}})
        if not self.is_for_oban(record["type"]):
            return None
        # A worker that fetched it before may have died after sending it back.
        may_be_there = was_held or not is_tried_server() or starts.has_come_back(record)
        push(self._return(record), may_be_there)
        return Outcome("completed", {wire.OURS: {"returned": True}})

    def is_for_oban(self, job_type: str) -> bool:
        return all(self._is_for_oban(job_type, age) for age in (_USUAL_AGE, _FRESH_AGE))

    def owns_cron(self, job_type: str, due: datetime) -> bool:
        """Oban fires a worker's schedules until they are handed over, by the same rule."""
        routes = self._current(_FRESH_AGE)
        if routes is None:
            if self._project.bridged:
                self._warn("the bridge has published no routes, so Oban keeps every schedule")
            return not self._project.bridged
        if handover := routes.cron.get(job_type):
            if handover["owner"] == "ojs":
                return bool(due.timestamp() >= handover["from"])
            return bool(handover.get("since", 0) <= due.timestamp() < handover["from"])
        return routes.hands_over(job_type)

    def entries(self) -> dict[str, Record]:
        self._current(_USUAL_AGE)
        return self._entries

    def publish(self, queues: Iterable[str]) -> None:
        """Tells the bridge what is served, so that it sends no job that would never run."""
        if self._current(_USUAL_AGE) is None:
            return
        types = {one.policy.type: one.policy.queue for one in self._project.job_types}
        digest = derived_id(types, sorted(queue.name for queue in self._project.queues))
        name = self._project.own_name("served")
        found = _published(self._entries, name)
        is_ours = found.get("project") == digest
        # In a rolling deploy, the conversion whose worker started last is the one to stay.
        if is_ours or not (found and self._has_published):
            served = sorted({*queues, *(found["queues"] if is_ours else ())})
            facts = {"project": digest, "queues": served, "types": types}
            if facts != found:
                job = {"type": "oban2ojs.served", "args": [facts], "options": {"queue": name}}
                entries.register(name, _LEAP_DAY, job)
        self._has_published = True

    def _is_for_oban(self, job_type: str, age: float) -> bool:
        routes = self._current(age)
        if routes is None or job_type not in routes.ojs:
            return routes is not None and job_type in routes.oban
        if not self._project.is_ready(job_type):
            self._warn(f"{job_type} is routed to OJS but not ready, so Oban gets its jobs back")
            return True
        queue = self._project.job_type(job_type).policy.queue
        if (theirs := routes.queues.get(job_type, queue)) != queue:
            self._warn(
                f"{job_type} has the queue {queue} here and {theirs} in the application, "
                "so Oban gets its jobs back; convert and deploy both again"
            )
        return theirs != queue

    def _warn(self, message: str) -> None:
        if message not in self._warnings:
            self._warnings.add(message)
            log.warning("%s", message)

    def _current(self, age: float) -> Routes | None:
        with self._reading:
            if time.monotonic() - self._read_at > age:
                self._entries, self._read_at = entries.listed(), time.monotonic()
                if routes := Routes.among(self._project, self._entries):
                    self._routes, self._routes_seen_at = routes, self._read_at
                elif self._read_at - self._routes_seen_at > _ROUTES_OUTLAST:
                    self._routes = None
            return self._routes

    def _return(self, record: Record) -> Record:
        job = {name: record[name] for name in _HANDED_BACK if name in record}
        job["errors"] = record.get("errors") or []
        queue = self._project.own_name("returns", record["queue"])
        options = _RETURN_OPTIONS | {"queue": queue}
        own_id = derived_id(record["id"], "return", at=moment(record["created_at"]))
        return {"id": own_id, "type": "oban2ojs.return", "args": [job], "options": options}

    def _shadow(self, record: Record) -> Record:
        if not self._project.knows(record["type"]):
            return {"outcome": "not_ported", "at": "a handler"}
        job_type = self._project.job_type(record["type"])
        if ungated := job_type.ungated():
            return {"outcome": "not_run", "at": ", ".join(ungated)}
        if not starts.begin(record, is_last_attempt=True):
            return {"outcome": "died"}
        # A list of its own keeps the handler's inserts and cancels from the server.
        scope = Scope(replace(read(record, job_type.policy), attempt=1), enqueued=[])
        outcome = execute(job_type, scope, shadow=True)
        scope.await_call(self._stopping)
        if isinstance(outcome.cause, ex.ShadowStop):
            return {"outcome": "stopped", "at": str(outcome.cause)}
        if outcome.kind == "not_ported":
            return {"outcome": "not_ported", "at": outcome.reason}
        return {"outcome": outcome.kind}


def is_plain(record: Record) -> bool:
    """Oban has no form for a trigger, and acknowledging a step would start the next one."""
    return set(wire.attached(record)) <= wire.COMPARED and "callback" not in wire.carried(record)


def _published(listed: dict[str, Record], name: str) -> Record:
    """OJS has no place for settings, so they are the args of a cron entry that nobody serves."""
    return dict(listed[name]["job_template"]["args"][0]) if name in listed else {}
