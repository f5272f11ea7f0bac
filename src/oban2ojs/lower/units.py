"""One module that is being translated, and the functions that are wanted of it."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field

from oban2ojs import ir
from oban2ojs.elixir.modules import Function, Module
from oban2ojs.ir.node import field_names
from oban2ojs.lower import spelling
from oban2ojs.lower.self_calls import NAME, OnArgs
from oban2ojs.lower.wrappers import Wrappers
from oban2ojs.model.findings import Note
from oban2ojs.model.oban import Worker
from oban2ojs.model.source import Span


@dataclass(frozen=True, slots=True)
class Request:
    """A function to translate. One that is called both with and without the job is done twice."""

    unit: Unit
    ref: ir.Ref
    source: Function
    with_job: tuple[int, ...]  # the positions whose argument is the job
    names: tuple[str, ...]  # what its first caller calls the arguments


@dataclass(slots=True, eq=False)
class Unit:
    name: str
    module: Module | None  # None for a worker whose source is not in sight
    worker: Worker | None
    span: Span
    waiting: dict[ir.Ref, Request]  # shared by all units, oldest first
    unknown_conf: frozenset[str]  # the parts of `job.conf` that only the running Oban knows
    wrappers: Wrappers | None = None
    args_schema: ir.ArgsSchema | None = None
    on_args: OnArgs | None = None
    reads_conf: bool = False  # so far; a function is lowered after its first caller
    constants: dict[Hashable, ir.Constant] = field(default_factory=dict)
    refs: dict[ir.Ref, None] = field(default_factory=dict)
    notes: dict[Note, None] = field(default_factory=dict)
    _requested: dict[tuple[Function, tuple[int, ...]], ir.Ref] = field(default_factory=dict)

    def request(
        self, source: Function, with_job: tuple[int, ...] = (), names: tuple[str, ...] = ()
    ) -> ir.Ref:
        key = (source, with_job)
        if key not in self._requested:
            name = NAME if self.is_on_args(source) else source.name
            ref = self._requested[key] = self.reserve(name, source.arity, bool(with_job))
            self.waiting[ref] = Request(self, ref, source, with_job, names)
        return self._requested[key]

    def is_on_args(self, source: Function | None) -> bool:
        return self.on_args is not None and source is self.on_args.function

    def constant(self, origin: Hashable, name: str, value: ir.Expr, doc: str = "") -> ir.Constant:
        if origin not in self.constants:
            taken = {constant.name for constant in self.constants.values()}
            name = spelling.unique(name, taken, f"other_{name}")
            self.constants[origin] = ir.Constant(name, value, doc)
        return self.constants[origin]

    def shared_constant(self, name: str, value: ir.Expr) -> ir.Constant:
        """One for all the places that give an equal value."""
        return self.constant(_spelt(value), spelling.identifier(name), value)

    def reserve(self, name: str, arity: int, with_job: bool) -> ir.Ref:
        ref = ir.Ref(self.name, name, arity)
        if ref in self.refs:
            taken = {other.name for other in self.refs}
            taken |= {defined for defined, _ in self.module.functions} if self.module else set()
            variant = f"{spelling.identifier(name)}_{'job' if with_job else 'value'}"
            ref = ref._replace(name=spelling.unique(variant, taken))
        self.refs[ref] = None
        return ref


def _spelt(value: object) -> tuple[object, ...]:
    """Equal for two expressions that are written alike."""
    if isinstance(value, tuple):
        return tuple(map(_spelt, value))
    if isinstance(value, ir.Typed):
        return type(value), _spelt(tuple(getattr(value, name) for name in field_names(type(value))))
    return type(value), value
