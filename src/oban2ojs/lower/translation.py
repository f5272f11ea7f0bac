"""The state of one run: each worker's functions, and what all workers share."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from oban2ojs import ir
from oban2ojs.lower import refusals, spelling
from oban2ojs.lower.nodes import Untranslatable
from oban2ojs.lower.ports import Ports
from oban2ojs.lower.repos import Repos
from oban2ojs.lower.settings import Settings
from oban2ojs.lower.value_flow import Flow

if TYPE_CHECKING:
    from oban2ojs.elixir.index import Index
    from oban2ojs.elixir.modules import Function, Module
    from oban2ojs.elixir.scope import Bound
    from oban2ojs.lower.wrappers import Wrappers
    from oban2ojs.model.findings import Note
    from oban2ojs.model.oban import Instance, Worker
    from oban2ojs.model.source import Span
    from oban2ojs.model.terms import Place

_ALONE = Flow({})


@dataclass(frozen=True, slots=True)
class Request:
    """A function to translate. One that is called both with and without the job is done twice."""

    unit: Unit
    ref: ir.Ref
    source: Function
    with_job: tuple[int, ...]  # the positions whose argument is the job
    names: tuple[str, ...]  # what its first caller calls the arguments


class Translation:
    def __init__(
        self, index: Index, oban_version: str | None = None, instances: tuple[Instance, ...] = ()
    ) -> None:
        self.index = index
        self.instances = instances
        version = tuple(map(int, re.findall(r"\d+", oban_version or "")))
        self.predates_months = () < version < (2, 24)
        self.units: dict[str, Unit] = {}
        self.ports = Ports(index)
        self.repos = Repos(index)
        self.settings = Settings(index)
        self.notes: dict[Note, None] = {}
        self.waiting: deque[Request] = deque()
        self.functions: dict[ir.Ref, ir.Function] = {}
        self._lowerings: dict[ir.Ref, Callable[[], ir.Function]] = {}
        # Nodes that the library may refuse, and why it does, by their function and place.
        self._checked: list[tuple[ir.Ref, Place, ir.Expr]] = []
        self._refused: dict[tuple[ir.Ref, Place], str] = {}

    def is_translated(self, module: str) -> bool:
        """Whether a call into this module becomes a Call. Otherwise it becomes a port."""
        return module in self.units and self.units[module].worker is not None

    def add(self, lower: Callable[[], ir.Function]) -> ir.Ref:
        function = lower()
        self.functions[function.ref], self._lowerings[function.ref] = function, lower
        return function.ref

    def check(self, function: ir.Ref, at: Place, node: ir.Expr) -> None:
        """Raises Untranslatable if the library is known to refuse the node."""
        if why := self._refused.get((function, at)) or refusals.reason(node, _ALONE, self.index):
            raise Untranslatable(why)
        self._checked.append((function, at, node))

    def check_again(self) -> None:
        """With every function in hand, more values are known. Each refusal becomes a hole."""
        flow = Flow(self.functions)
        for function, at, node in self._checked:
            if why := refusals.reason(node, flow, self.index):
                self._refused[function, at] = why
        for function in dict.fromkeys(function for function, _ in self._refused):
            self.add(self._lowerings[function])


@dataclass(slots=True, eq=False)
class Unit:
    """One module that is being translated."""

    translation: Translation
    name: str
    module: Module | None
    worker: Worker | None = None
    args_schema: ir.ArgsSchema | None = None
    reads_conf: bool = False  # seen so far, and a function is lowered after its first caller
    wrappers: Wrappers | None = None
    constants: dict[Bound | Module, ir.Constant] = field(default_factory=dict)
    refs: dict[ir.Ref, None] = field(default_factory=dict)
    _requested: dict[tuple[Function, tuple[int, ...]], ir.Ref] = field(default_factory=dict)

    @property
    def span(self) -> Span:
        if self.worker:
            return self.worker.use_span
        assert self.module is not None
        return self.translation.index.span(self.module.at)

    def request(
        self, source: Function, with_job: tuple[int, ...] = (), names: tuple[str, ...] = ()
    ) -> ir.Ref:
        key = (source, with_job)
        if key not in self._requested:
            ref = self._requested[key] = self.reserve(source.name, source.arity, bool(with_job))
            self.translation.waiting.append(Request(self, ref, source, with_job, names))
        return self._requested[key]

    def constant(self, origin: Bound | Module, name: str, value: ir.Expr) -> ir.Constant:
        if origin not in self.constants:
            taken = {constant.name for constant in self.constants.values()}
            name = spelling.unique(name, taken, f"other_{name}")
            self.constants[origin] = ir.Constant(name, value)
        return self.constants[origin]

    def reserve(self, name: str, arity: int, with_job: bool) -> ir.Ref:
        ref = ir.Ref(self.name, name, arity)
        if ref in self.refs:
            taken = {other.name for other in self.refs}
            taken |= {defined for defined, _ in self.module.functions} if self.module else set()
            variant = f"{spelling.identifier(name)}_{'job' if with_job else 'value'}"
            ref = ref._replace(name=spelling.unique(variant, taken))
        self.refs[ref] = None
        return ref
