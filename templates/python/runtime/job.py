"""A job as handlers see it: the fields of %Oban.Job{}, with Oban's meanings."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from .. import ex
from ..ex.conversion import with_decimals
from . import failures, instances, wire
from .encoding import moment, now, timestamp
from .instances import Instance, PartlyKnown, Unknown
from .policy import (
    DEFAULT_ATTEMPTS,
    DEFAULT_QUEUE,
    OBAN_STATES,
    NewJob,
    Policy,
    Tables,
    Unique,
)
from .server import Record

if TYPE_CHECKING:
    import typing_extensions

    _Args = typing_extensions.TypeVar("_Args", default=Any)
else:
    _Args = TypeVar("_Args")
_NO_ARGS: Callable[[], Any] = dict

_SAME_IN_STRUCT = ("id", "worker", "queue", "priority", "state", "args", "meta", "tags", "errors")
_OF_ATTEMPTS = ("attempt", "max_attempts", "attempted_by", "conf")
_ENDINGS = ("cancelled", "completed", "discarded")
_TIMES = tuple(f"{event}_at" for event in ("inserted", "scheduled", "attempted", *_ENDINGS))
# Oban sets these only around an insert, or once `perform` has returned.
_VIRTUAL = ("replace", "unique", "unsaved_error")
_SET_WHEN_SENT = ("args", "queue", "scheduled_at", "unique")


@dataclass(frozen=True)
class Job(Generic[_Args]):
    args: _Args = dataclasses.field(default_factory=_NO_ARGS)
    id: Any = None  # a string, where Oban had an integer
    worker: Any = None
    queue: str = DEFAULT_QUEUE
    priority: int = 0  # 0 runs first
    state: str = "available"
    attempt: int = 0  # 1 during the first run
    max_attempts: int = DEFAULT_ATTEMPTS
    meta: Any = dataclasses.field(default_factory=dict)
    tags: Any = dataclasses.field(default_factory=list)
    errors: Any = dataclasses.field(default_factory=list)
    inserted_at: datetime | None = None
    scheduled_at: datetime | None = None
    attempted_at: datetime | None = None
    conflict: bool = False  # an insert found this job in the way, and added none
    cancelled_at: datetime | None = None
    completed_at: datetime | None = None
    discarded_at: datetime | None = None
    attempted_by: Any = None
    conf: Any = None  # an %Oban.Config{}, while the job runs
    # The job as the server has it, what it carries for the runtime, and whose it is.
    record: Record = dataclasses.field(default_factory=dict, repr=False)
    carried: Record = dataclasses.field(default_factory=dict, repr=False)
    instance: Instance = dataclasses.field(default=Instance(""), repr=False)

    def field(self, name: str) -> Any:
        return ex.field(self.struct(), name)

    def struct(self, **others: Any) -> ex.Struct:
        fields = {name: getattr(self, name) for name in _SAME_IN_STRUCT + _OF_ATTEMPTS}
        fields |= {name: ex.normalize(with_decimals(getattr(self, name))) for name in _TIMES}
        fields |= dict.fromkeys(_VIRTUAL) | {"conflict?": self.conflict} | others
        return PartlyKnown("Oban.Job", {ex.Atom(name): value for name, value in fields.items()})

    @classmethod
    def cast(cls, value: Any) -> "Job":
        """The job that an %Oban.Job{} value, or a map with some of its fields, stands for."""
        if isinstance(value, Job):
            return value
        if not isinstance(value, dict):
            raise ex.function_clause_error()
        given = {str(name): item for name, item in value.items() if isinstance(name, ex.Atom)}
        fields = {name: given[name] for name in _SAME_IN_STRUCT + _OF_ATTEMPTS if name in given}
        fields |= {name: ex.native(given.get(name)) for name in _TIMES}
        return Job(**fields, conflict=given.get("conflict?") is True)

    def uniqueness(self, policy: Policy) -> Unique | None:
        """The rule that the job was inserted with."""
        if "unique" not in self.carried:
            return policy.unique
        return Unique(**self.carried["unique"]) if self.carried["unique"] else None

    def again(self, policy: Policy) -> NewJob:
        """A prepared copy that goes on where this job stands."""
        carried = {k: v for k, v in self.carried.items() if k not in _SET_WHEN_SENT}
        if self.attempt:
            carried["attempts"] = self.attempt
        if self.errors:
            carried["errors"] = self.errors
        carried |= {"id": self.id, "inserted_at": timestamp(self.inserted_at or now())}
        return NewJob(
            policy,
            self.args,
            queue=self.record["queue"],
            oban_queue=self.queue,
            priority=self.record.get("priority", 0),
            max_attempts=self.max_attempts,
            tags=self.tags,
            meta=self.meta,
            unique=self.uniqueness(policy),
            carried=carried,
        )


def read(record: Record, policy: Policy) -> Job:
    """The job that a server returned. A job of another type has that type's worker."""
    record = record | wire.attached(record).get("job", {})
    meta = dict(record.get("meta") or {})
    carried = meta.pop(wire.OURS, {})
    spent = carried.get("attempts", 0)
    # Some servers count finished attempts and others started ones; their errors agree.
    started = len(record.get("errors") or ()) + (record["state"] in ("active", "completed"))
    attempt = max(record.get("attempt", 0), started)
    inserted_at = moment(carried.get("inserted_at") or record.get("created_at") or now())
    worker = policy.worker if policy.type == record["type"] else _worker(record, policy.tables)
    due = carried.get("scheduled_at") or record.get("scheduled_at") or inserted_at
    return Job(
        args=_args(record) | carried.get("args", {}),
        id=carried.get("id", record["id"]),
        worker=worker,
        queue=carried.get("queue") or policy.tables.oban_queue(record["queue"]),
        priority=policy.tables.oban_priority(record.get("priority", 0)),
        state=OBAN_STATES.get(record["state"], record["state"]),
        attempt=spent + attempt,
        max_attempts=spent + max(record.get("max_attempts", policy.max_attempts), attempt),
        meta=meta,
        tags=record.get("tags") or [],
        errors=failures.errors(record, carried, worker, inserted_at),
        inserted_at=inserted_at,
        scheduled_at=failures.retry_time(record) or moment(due),
        attempted_at=moment(record["started_at"]) if record.get("started_at") else None,
        attempted_by=Unknown("attempted_by of another job") if spent + attempt else None,
        record=record,
        carried=carried,
        instance=instances.of_job(policy.tables.instances, carried, record["queue"]),
        **_ending(record),
    )


def inserted(record: Record, job: NewJob) -> Job:
    """A job that was just added. On Oban any schedule, even a past one, makes it `scheduled`."""
    added = read(record, job.policy)
    return dataclasses.replace(added, state="scheduled") if job.at else added


def unsent(job: NewJob) -> Job:
    """A prepared job that no server has seen."""
    request = wire.body(job)
    record = {
        **request,
        **request["options"],
        "id": None,
        "state": "scheduled" if job.at else "available",
        "max_attempts": request["options"]["retry"]["max_attempts"],
        "scheduled_at": request["options"].get("delay_until"),
    }
    return read(record, job.policy)


def _ending(record: Record) -> Record:
    ended_at = record.get("cancelled_at") or record.get("completed_at")
    is_over = ended_at and record["state"] in _ENDINGS
    return {f"{record['state']}_at": moment(ended_at or now())} if is_over else {}


def _args(record: Record) -> Record:
    match record.get("args") or [{}]:
        case [dict(args), *_]:
            return args
    raise ex.argument_error("the job's first argument is not a map")


def _worker(record: Record, tables: Tables) -> str:
    named = (policy.worker for policy in tables.policies.values() if policy.type == record["type"])
    return next(named, record["type"])
