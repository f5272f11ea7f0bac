"""What a project serves: its job types, queues and schedules."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from threading import Event
from typing import Protocol

from .job import Job
from .outcome import Outcome
from .policy import NewJob, Policy, Tables
from .scope import Scope
from .server import Record

REBOOT = "@reboot"

Handler = Callable[[Job], object]


@dataclass(frozen=True)
class Needs:
    """What a job type's handlers can reach."""

    translated: Sequence[str] = ()  # the handlers' own functions
    written: Sequence[str] = ()  # ports, as in `Shop.Orders.get/1`
    read_only: Sequence[str] = ()  # those of the written ports that change nothing
    stubs: Sequence[str] = ()
    holes: Sequence[str] = ()  # in the handlers
    unfinished: Sequence[str] = ()  # any other code that stops as not ported
    settings: Mapping[str, str] = field(default_factory=dict)  # why each of these has no value

    @property
    def left(self) -> list[str]:
        return sorted({*self.stubs, *self.holes, *self.unfinished, *self.settings.values()})


@dataclass(frozen=True)
class Standing:
    needs: Needs
    waits_for: list[str]
    in_elixir: Sequence[str] = ()  # the ports and settings that the application answers
    whole: Sequence[str] = ()  # why its worker's own Elixir runs instead, if it does


class Calls(Protocol):
    """A job type's way into the Elixir application: see the package `calls`."""

    def standing(self) -> Standing: ...

    def is_ready(self) -> bool: ...

    def run(self, running: Scope, watch: Callable[["JobType"], Outcome]) -> Outcome: ...


@dataclass(frozen=True)
class JobType:
    policy: Policy
    perform: Handler
    timeout: Handler | None = None  # gives milliseconds, or `:infinity`
    needs: Callable[[], Needs] = Needs
    callbacks: Mapping[str, Handler] = field(default_factory=dict)
    ungated: Callable[[], Sequence[str]] = tuple  # ports that would not stop a shadow run
    calls: Calls | None = None
    check_args: Callable[[Handler, object], None] = lambda _handler, _args: None

    def standing(self) -> Standing:
        return self.calls.standing() if self.calls else Standing(needs := self.needs(), needs.left)

    def waits_for(self) -> list[str]:
        return self.standing().waits_for

    @property
    def is_ready(self) -> bool:
        return self.calls.is_ready() if self.calls else self._lacks_nothing

    @cached_property
    def _lacks_nothing(self) -> bool:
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


# Each is called as a worker starts, with its queues' limits and the event that stops it.
on_serving: list[Callable[[Project, Mapping[str, int], Event], None]] = []
