"""An insert or a cancellation that waits for its transaction. The package `db` stores them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from . import client, unique, wire
from .delivery import find
from .encoding import encode, moment, timestamp
from .ids import new_id
from .job import Job, unsent
from .patience import briefly
from .policy import NewJob, Tables, Unique
from .server import Record

_AS_THEY_ARE = ("meta", "queue", "oban_queue", "priority", "max_attempts", "carried")


@dataclass(frozen=True)
class Entry:
    id: str
    job: NewJob | None = None  # prepared; None to cancel the job of that id

    def result(self) -> Job:
        """What the insert returns. Nobody knows yet whether the server holds a duplicate."""
        assert self.job
        return replace(unsent(self.job), id=self.id)

    def blocks(self, job: NewJob) -> bool:
        if not (self.job and job.unique) or unique.compared_args(job, job.unique) is None:
            return False
        return unique.blocks(self.result(), job, job.unique)

    def replaced_by(self, job: NewJob) -> "Entry":
        """With what a duplicate's `replace` overwrites."""
        changed, changes = self.job, unique.changes_of(job)
        for name in (job.replace or {}).get(self.result().record["state"], ()):
            changed = changed and replace(changed, **changes.get(name, {}))
        return self if changed is self.job else Entry(self.id, changed)

    def stored(self) -> Record:
        """The job is kept as text, since jsonb would respell its numbers."""
        if not (job := self.job):
            return {"id": self.id}
        fields = {name: getattr(job, name) for name in _AS_THEY_ARE} | {
            "args": job.args,
            "tags": list(job.tags),
            "unique": wire.rule(job.unique),
            "replace": {state: list(names) for state, names in (job.replace or {}).items()},
            "at": job.at and timestamp(moment(job.at)),
        }
        return {"id": self.id, "worker": job.policy.worker, "job": encode(fields).decode()}


def inserting(job: NewJob) -> Entry:
    return Entry(new_id(), job)


def restored(stored: Record, tables: Tables) -> Entry:
    if "job" not in stored:
        return Entry(stored["id"])
    fields = json.loads(stored["job"])
    fields["unique"] = fields["unique"] and Unique(**fields["unique"])
    return Entry(stored["id"], NewJob(tables.policies[stored["worker"]], **fields))


def send(entries: Sequence[Entry], may_be_there: bool) -> None:
    """Gives up during an outage, since the caller holds a transaction open."""
    with briefly():
        for is_insert, group in groupby(entries, lambda one: one.job is not None):
            if is_insert:
                missing = (one for one in group if not (may_be_there and find(one.id)))
                client.insert_each({one.id: one.job for one in missing if one.job})
            else:
                for one in group:
                    client.cancel_on_server(one.id)
