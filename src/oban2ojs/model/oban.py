"""What an application does with Oban, in Oban's own terms."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

from oban2ojs.model.findings import Note
from oban2ojs.model.source import PartialJson, Span, Unknown

UNFINISHED_STATES = ("available", "executing", "retryable", "scheduled", "suspended")
# In place of an engine's name: a module of the application that wraps one for the bridge.
WRAPPED_BY_HAND = "wrapped by hand"
INLINE_ENGINE = "Oban.Engines.Inline"  # for tests: it stores no job, so it needs no wrapper


@dataclass(frozen=True, slots=True)
class Unique:
    """A `unique` option with Oban's defaults filled in. Lists are sorted."""

    period: int | None = 60  # seconds; None is :infinity
    fields: tuple[str, ...] = ("args", "queue", "worker")
    keys: tuple[str, ...] = ()
    states: tuple[str, ...] = tuple(sorted((*UNFINISHED_STATES, "completed")))
    timestamp: str = "inserted_at"
    # How it was written, which decides merging and some lint rules.
    written: tuple[str, ...] = ()  # the keys given; empty for `unique: true`
    state_group: str | None = None


@dataclass(frozen=True, slots=True)
class JobOptions:
    """Effective options: `use`, `new/2` and Oban's defaults, merged and validated."""

    queue: str | Unknown = "default"
    priority: int | Unknown = 0
    max_attempts: int | Unknown = 20
    tags: tuple[str, ...] | Unknown = ()
    meta: PartialJson = None  # a dict or Unknown where given
    unique: Unique | Unknown | None = None
    replace: dict[str, tuple[str, ...]] | Unknown | None = None  # state to fields
    schedule_in: int | Unknown | None = None  # seconds
    scheduled_at: str | Unknown | None = None  # ISO 8601 in UTC
    # A list of options computed at run time, which may override any of the above.
    rest: Unknown | None = None
    written: tuple[str, ...] = ()  # the options that the source names
    invalid: str | None = None  # why Oban would reject them


@dataclass(frozen=True, slots=True)
class ArgKey:
    """A key of a worker's args, from its clauses, its inserts or its `args_schema`."""

    name: str
    # "string", "integer", "number", "boolean", "list" or "map", where the source proves it.
    kind: str | None = None
    required: bool = False  # no clause matches without it


@dataclass(frozen=True, slots=True)
class Worker:
    module: str
    span: Span  # the whole defmodule
    use_span: Span
    options: JobOptions
    uses: str = "Oban.Worker"  # the Oban module behind any wrapper
    callback: tuple[str, int] | None = ("perform", 1)
    timeout_ms: int | Unknown | None = None  # None is :infinity
    # A custom backoff/1: seconds after each failed attempt, from the first to at least
    # max_attempts - 1. None is Oban's default.
    backoff: tuple[int, ...] | Unknown | None = None
    backoff_span: Span | None = None
    backoff_cause: str = "depends on more than the attempt"  # why `backoff` is Unknown
    backoff_jitter: bool = False  # it has a random part, and `backoff` holds the middle of that
    arg_keys: tuple[ArgKey, ...] = ()
    arg_keys_complete: bool = False  # nothing reads or sends any other key
    recorded: bool = False
    encrypted: bool = False
    structured: bool = False  # `arg_keys` is its `args_schema`
    # As in "batch_completed", or the older "handle_completed".
    batch_callbacks: tuple[str, ...] = ()

    @property
    def is_grouped(self) -> bool:
        """Whether Oban Pro decides which of its jobs run when."""
        return self.uses.endswith((".Chunk", ".Chain"))


@dataclass(frozen=True, slots=True)
class NewJob:
    """One job changeset that can reach an insert."""

    worker: str | Unknown
    args: PartialJson  # a dict or Unknown, after JSON encoding
    options: JobOptions
    span: Span


@dataclass(frozen=True, slots=True)
class Insert:
    span: Span  # the call itself; its line is the one that holds the function's name
    module: str | None
    function: str | None  # the enclosing one, without its arity
    call: str  # as in "Oban.insert_all" or "Ecto.Multi.insert"
    bulk: bool
    in_transaction: bool
    jobs: tuple[NewJob, ...]  # empty when the changeset cannot be followed
    instance: str = "Oban"
    prefix: str | Unknown | None = None  # the call's own `prefix:`
    bypasses_engine: bool = False  # given to Repo.insert or Multi.insert, so never unique
    workflow: Span | None = None  # the span of the Workflow that it inserts


@dataclass(frozen=True, slots=True)
class CronEntry:
    span: Span
    expression: str | Unknown  # as written; the mapping validates it
    job: NewJob
    timezone: str | Unknown
    active: bool  # in force under the chosen environment
    condition: Unknown | None = None  # a run-time test that decides whether it is in force
    instance: str = "Oban"
    name: str | None = None  # Pro's DynamicCron only
    leaderless: bool = False  # no node of its instance can lead, so Oban never inserts it


@dataclass(frozen=True, slots=True)
class Queue:
    name: str
    limit: int | Unknown
    span: Span
    paused: bool | Unknown = False
    extra_options: tuple[str, ...] = ()  # Pro's global_limit, rate_limit and the like


@dataclass(frozen=True, slots=True)
class Plugin:
    module: str
    span: Span
    options: dict[str, PartialJson] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Instance:
    """One Oban supervisor, as configured for the chosen environment."""

    name: str
    span: Span
    otp_app: str | None = None
    repo: str | None = None
    engine: str | Unknown = "Oban.Engines.Basic"
    prefix: str | Unknown = "public"
    queues: tuple[Queue, ...] = ()
    other_queues: Unknown | None = None  # more may be added at run time
    plugins: tuple[Plugin, ...] = ()
    other_plugins: Unknown | None = None
    # Seconds until a pruner deletes finished jobs. None: never.
    prune_after: int | Unknown | None = None
    insert_trigger: bool | Unknown = True
    written: tuple[str, ...] = ()  # the options that are given
    # None if every node is given an engine. Else the value of `repo:` on those that may not be.
    without_engine: tuple[Span, ...] | None = None
    engine_choices: tuple[str, ...] = ()  # the modules that the `engine:` in force may be
    # Where each `engine:` gets its value, in any environment; that in force first.
    engine_spans: tuple[Span, ...] = ()
    engine_names: dict[Span, str] = field(default_factory=dict)  # of those that name one module


@dataclass(frozen=True, slots=True)
class WorkflowStep:
    name: str
    job: NewJob
    deps: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Workflow:
    """A Pro workflow or batch."""

    span: Span
    kind: Literal["workflow", "batch"]
    module: str | None
    function: str | None
    steps: tuple[WorkflowStep, ...] | None  # None when only known at run time
    workers: tuple[str, ...] = ()
    callback_worker: str | None = None  # the one whose `batch_callbacks` a batch runs


class UseKind(StrEnum):
    QUERY = "query"
    API = "api"
    TELEMETRY = "telemetry"
    DASHBOARD = "dashboard"
    TESTING = "testing"


@dataclass(frozen=True, slots=True)
class ObanUse:
    """Code that depends on Oban without inserting or running a job."""

    kind: UseKind
    span: Span
    what: str


@dataclass(frozen=True, slots=True)
class Application:
    name: str  # the OTP application, or else the folder
    workers: tuple[Worker, ...] = ()
    inserts: tuple[Insert, ...] = ()
    cron: tuple[CronEntry, ...] = ()
    instances: tuple[Instance, ...] = ()
    workflows: tuple[Workflow, ...] = ()
    uses: tuple[ObanUse, ...] = ()
    notes: tuple[Note, ...] = ()
    unread_files: tuple[str, ...] = ()  # may hold Oban code, and make the exit status 1
    oban_version: str | None = None  # from mix.lock, or from mix.exs if that asks for 0.x or 1.x
    # Of each Hex package in mix.lock, and of "elixir" the least that mix.exs accepts.
    versions: tuple[tuple[str, tuple[int, ...]], ...] = ()
    doctor: PartialJson = None  # .oban_doctor.exs, with keyword lists as objects
