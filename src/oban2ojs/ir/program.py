"""Functions, workers and ports."""

from __future__ import annotations

import enum
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from oban2ojs.ir import types as ty
from oban2ojs.ir.beyond import Behind, Footprint
from oban2ojs.ir.expressions import Constant, Expr, Hole, Ref, Var
from oban2ojs.ir.homes import Offers, Runs, Ties
from oban2ojs.ir.models import Model, Pins, Signature, Use
from oban2ojs.ir.node import node
from oban2ojs.ir.statements import Block
from oban2ojs.ir.tables import Table
from oban2ojs.model.findings import Note
from oban2ojs.model.source import Json, Span


@node
class Function:
    """All the clauses of one function, as one body."""

    ref: Ref
    identifier: str  # ASCII snake case, unique in its module
    params: tuple[Var, ...]
    body: Block
    span: Span  # from its first clause to its last
    defaults: tuple[Expr, ...] = ()  # constant defaults of the last parameters
    doc: str = ""  # its @doc, or the comment above it
    public: bool = False
    loops: bool = False  # holds a TailCall
    recursive: bool = False  # reaches itself through a Call, so the stack may grow deep
    owned: tuple[int, ...] = ()  # the parameters whose lists it changes in place, so copies first
    result: ty.Type = ty.ANY
    use: Use = Use.VALUE
    is_untyped: bool = False  # see Signature

    @property
    def signature(self) -> Signature:
        params = tuple(param.type for param in self.params)
        return Signature(params, self.result, self.use, self.is_untyped)


@node
class ArgsField:
    name: str
    type: str  # Pro's: "id", "string", "enum", "array:string", "embeds_one", "embeds_many"...
    required: bool = False
    default: Expr | None = None
    values: tuple[str, ...] = ()  # the atoms of an enum
    embedded: ArgsSchema | None = None


@node
class ArgsSchema:
    """Oban Pro's `args_schema`: args reach the body as this struct, with atom keys."""

    struct: str
    fields: tuple[ArgsField, ...]


@node
class Module:
    """The translated part of one Elixir module."""

    module: str
    doc: str  # its @moduledoc
    helpers: tuple[Function, ...]  # the functions that translated code calls
    constants: tuple[Constant, ...]  # each after those it reads

    @property
    def functions(self) -> tuple[Function, ...]:
        return self.helpers


@node
class WorkerBody(Module):
    """A module with a root: functions that the runtime and the application call."""

    perform: Function  # takes one JOB, whichever callback the Elixir defines
    timeout: Function | None  # takes one JOB
    callbacks: tuple[Function, ...]  # batch callbacks, named as in Elixir; each takes one JOB
    producers: tuple[Function, ...]  # its public functions that enqueue jobs
    args_schema: ArgsSchema | None
    # What running a job can reach, in this worker or another.
    ports: tuple[str, ...]  # sorted Port labels
    holes: tuple[Hole, ...]
    enqueues: tuple[str, ...]
    runs: Runs
    # What Elixir calls to run it whole: its callback, then any `timeout/1`. Empty if it cannot.
    whole: tuple[Ref, ...]

    @property
    def entries(self) -> tuple[Function, ...]:
        """What the runtime calls."""
        return (self.perform, *filter(None, [self.timeout]), *self.callbacks)

    @property
    def functions(self) -> tuple[Function, ...]:
        return (*self.entries, *self.producers, *self.helpers)


class PortKind(enum.Enum):
    APPLICATION = "application"  # a function of the application or of a dependency
    LIBRARY = "library"  # a function of Elixir or Erlang that the library table lacks
    QUERY = "query"  # an Ecto query, with the call that runs it; filed under its worker's module
    DYNAMIC = "dynamic"  # a call on a module held in a value, which is the first parameter


class RepoHook(NamedTuple):
    """Code of a Repo's own that runs around a call, and that the port must do too."""

    repo: str
    names: tuple[str, ...]  # such as "prepare_query/3"
    source: str  # their Elixir, with the functions that they call
    span: Span


@node
class Port:
    """A function that the user must write."""

    ref: Ref
    identifier: str  # ASCII snake case, unique among the ports of `ref.module`
    kind: PortKind
    params: tuple[str, ...]  # ASCII snake case, distinct
    span: Span  # its first call
    callers: tuple[str, ...]  # worker modules
    spec: str = ""
    doc: str = ""
    shapes: tuple[str, ...] = ()  # the patterns that callers match its value on, as Elixir
    decides_outcome: bool = False  # its value can become a job's result
    source: str = ""  # the Elixir of a query or a dynamic call
    raises: bool = False  # it is a `!` function, which raises where others return an error
    hooks: tuple[RepoHook, ...] = ()  # `ref` then carries their fingerprint
    stands_for: Ref | None = None  # `ref` without that
    is_imported: bool = False  # a call of it names no module
    typed: Signature | None = None  # once inferred
    remains: str = ""  # why it is not translated, down to the call that is in the way

    @property
    def signature(self) -> Signature:
        return self.typed or Signature((ty.ANY,) * len(self.params))

    @property
    def label(self) -> str:
        return "Ecto.Query" if self.kind is PortKind.QUERY else str(self.stands_for or self.ref)


@node
class Struct:
    """What the generated library must know of one of the application's structs."""

    fields: tuple[str, ...]
    encoded: tuple[str, ...] | None  # what its derived JSON encoder keeps
    unencodable: bool  # it is certain to have no encoder
    shown: tuple[str, ...] | None  # all that `inspect` may show; None if it hides nothing
    optional: dict[str, str]  # fields that `inspect` leaves out at their default, as Elixir


@dataclass(frozen=True, eq=False)
class Program:
    modules: dict[str, Module]  # by name; every worker is among them
    ports: dict[Ref, Port]  # sorted
    # The content of settings.json: what bodies read of the application environment, less secrets.
    settings: dict[str, Json] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()
    # By module. Called on demand, because it parses files that `lint` has no need of.
    structs: Callable[[], dict[str, Struct]] = dict
    # On demand too: they follow the calls of the whole application.
    behind_ports: Callable[[], dict[Ref, Behind]] = dict
    worker_footprints: Callable[[], dict[str, Footprint]] = dict
    ties: Callable[[], dict[str, Ties]] = dict
    offers: Callable[[], Offers] = Offers
    infer: Callable[[Program, Pins], Program] = lambda program, _: program
    tables: dict[str, Table] = field(default_factory=dict)  # those that its own Ecto calls need
    repo_timeout_ms: int | None = None  # the Repo's `timeout`, if it is set; 0 for none
    models: dict[str, Model] = field(default_factory=dict)  # every Struct that a type names

    def typed(self, pins: Pins) -> Program:
        """The same program with its types. One that has them already stays as it is."""
        return self.infer(self, pins)

    @cached_property
    def workers(self) -> dict[str, WorkerBody]:
        return {name: one for name, one in self.modules.items() if isinstance(one, WorkerBody)}
