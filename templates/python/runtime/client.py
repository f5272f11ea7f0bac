"""Inserting and cancelling jobs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Protocol

from ..ex.errors import NotPorted
from ..ex.gate import current_run
from . import scope, steps, wire
from .delivery import cancel_if_unfinished, find, has_large_meta, push, push_all
from .encoding import encode
from .ids import new_id
from .job import Job, inserted, read, unsent
from .patience import backend
from .policy import FINISHED, NewJob
from .server import Record
from .unique import insert_unique, latest

_LARGEST_BATCH = 1000


class Group(ABC):
    """Jobs that are inserted as one: a workflow or a batch."""

    @abstractmethod
    def placed(self, place: Callable[[NewJob], NewJob]) -> "Group":
        """The group with each of its jobs put through `place`."""

    @abstractmethod
    def insert(self) -> list[Job]: ...


class Outbox(Protocol):
    """Keeps a transaction's changes to jobs until it commits."""

    def insert(self, jobs: list[NewJob]) -> list[Job]: ...

    def cancel(self, job_id: str) -> None: ...


def _outbox() -> Outbox | None:
    return getattr(current_run().connection, "outbox", None)


def insert(job: NewJob) -> Job:
    """Enqueues a job. For a duplicate, returns the job in the way with `conflict` set."""
    job = wire.prepared(job)
    if outbox := _outbox():
        return outbox.insert([job])[0]
    return (withheld([job]) or [insert_as(job, new_id())])[0]


def insert_all(jobs: Iterable[NewJob]) -> list[Job]:
    """Enqueues many jobs. Every job is checked before any is sent."""
    ready = [
        wire.prepared(job if job.policy.tables.bulk_unique else replace(job, unique=None))
        for job in jobs
    ]
    if outbox := _outbox():
        return outbox.insert(ready)
    return withheld(ready) or insert_each({new_id(): job for job in ready})


def insert_each(jobs: dict[str, NewJob]) -> list[Job]:
    """Enqueues prepared jobs, each under its id."""
    ready, bodies = jobs.values(), [wire.body(job) | {"id": one} for one, job in jobs.items()]
    # The PostgreSQL server ignores schedules and uniqueness in a batch.
    alone = [
        bool(j.at or j.unique or has_large_meta(b)) for j, b in zip(ready, bodies, strict=True)
    ]
    bulk = (body for body, is_alone in zip(bodies, alone, strict=True) if not is_alone)
    records = (record for batch in in_batches(bulk) for record in push_all(batch))
    return [
        insert_as(job, body["id"]) if is_alone else read(next(records), job.policy)
        for job, body, is_alone in zip(ready, bodies, alone, strict=True)
    ]


def insert_as(job: NewJob, job_id: str) -> Job:
    """Enqueues a prepared job under this id."""
    if job.unique:
        return insert_unique(job, job.unique, job_id)
    return inserted(push(wire.body(wire.dated(job)) | {"id": job_id})[0], job)


def cancel_job(job_id: str) -> None:
    """Cancels a job, stopping it if it is running. One that is over or unknown is no error."""
    running = scope.current.get()
    if running and running.job.id == job_id:
        running.cancelled = True
        running.over.set()
    elif outbox := _outbox():
        outbox.cancel(job_id)
    elif scope.dry_run() is None:
        current_run().had_effect = True
        cancel_on_server(job_id)


def withheld(jobs: list[NewJob]) -> list[Job]:
    """In a run without a server, notes the jobs and returns them. Otherwise they are to be sent."""
    if _outbox():
        raise NotPorted("inserting a workflow or a batch in a transaction")
    enqueued = scope.dry_run()
    if enqueued is None:
        if jobs:
            backend()
            current_run().had_effect = True
        return []
    not_sent = [unsent(job) for job in jobs]
    enqueued += not_sent
    return not_sent


def in_batches(bodies: Iterable[Record], reserved: int = 0) -> Iterator[list[Record]]:
    batch: list[Record] = []
    size = reserved
    for body in bodies:
        length = len(encode(body)) + 1
        if batch and (size + length > wire.LARGEST_REQUEST or len(batch) == _LARGEST_BATCH):
            yield batch
            batch, size = [], reserved
        batch.append(body)
        size += length
    if batch:
        yield batch


def cancel_on_server(job_id: str) -> None:
    record = find(job_id)
    while record and (record := latest(record))["state"] not in FINISHED:
        if steps.is_step(record):
            steps.cancel(record)
            return
        cancel_if_unfinished(record["id"])
        # It may have snoozed meanwhile.
        record = find(record["id"])
