"""What a project serves: its job types, queues and schedules."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

from .job import Job
from .policy import NewJob, Policy, Tables
from .server import Record

REBOOT = "@reboot"

Handler = Callable[[Job], object]


@dataclass(frozen=True)
class JobType:
    policy: Policy
    perform: Handler
    timeout: Handler | None = None  # gives milliseconds, or `:infinity`
    waits_for: Callable[[], Sequence[str]] = tuple  # the unwritten ports and holes it reaches
    callbacks: Mapping[str, Handler] = field(default_factory=dict)
    ungated: Callable[[], Sequence[str]] = tuple  # ports that would not stop a shadow run

    @cached_property
    def is_ready(self) -> bool:
        return not self.waits_for()


@dataclass(frozen=True)
class Queue:
    name: str
    limit: int  # jobs at once, in each worker process
    paused: bool = False


@dataclass(frozen=True)
class Schedule:
    name: str
    expression: str  # five fields, or REBOOT
    timezone: str
    job: NewJob
    # OJS fires on either day field and Oban on both, so these are checked apart. 0 is Sunday.
    weekdays: tuple[int, ...] | None = None
    meta: Mapping[str, object] = field(default_factory=dict)  # what Oban's Cron adds to the job's


class Workflows(Protocol):
    """What a worker needs to carry a workflow on: the module `stages`."""

    @property
    def counts(self) -> Callable[[str], bool]: ...

    def resume(self, then: Record, trigger: Record) -> None: ...


@dataclass(frozen=True)
class Project:
    name: str
    tables: Tables
    job_types: Sequence[JobType] = ()
    queues: Sequence[Queue] = ()
    schedules: Sequence[Schedule] = ()
    bridged: bool = False  # the application has the bridge, so Oban may be firing the schedules
    workflows: Workflows | None = None

    @cached_property
    def _by_name(self) -> dict[str, JobType]:
        return {job_type.policy.type: job_type for job_type in self.job_types}

    def job_type(self, name: str) -> JobType:
        return self._by_name[name]

    def knows(self, name: str) -> bool:
        return name in self._by_name

    def is_ready(self, name: str) -> bool:
        return self.knows(name) and self.job_type(name).is_ready

    def own_name(self, kind: str, *parts: str) -> str:
        """The name of a queue or a cron entry of our own. The bridge has the same rule."""
        app = re.sub("[^a-z0-9]+", "-", self.name.lower()).strip("-")
        return ".".join((f"oban2ojs-{kind}", app, *parts))[:128].rstrip("-.")
