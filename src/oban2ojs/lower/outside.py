"""What lies outside the module that is being translated: other modules, ports and settings.

Only the forms that make calls are given this. The others see just their Builder.
"""

import re
from collections.abc import Callable
from functools import cached_property

from oban2ojs import ir
from oban2ojs.ecto.tables import Tables
from oban2ojs.elixir.index import Index
from oban2ojs.elixir.modules import Function
from oban2ojs.lower.connections import Connections
from oban2ojs.lower.dependency_calls import Dependencies
from oban2ojs.lower.homes import Homes
from oban2ojs.lower.ports import Ports
from oban2ojs.lower.query_parts import Query
from oban2ojs.lower.repos import Repos
from oban2ojs.lower.settings import Settings
from oban2ojs.lower.units import Request, Unit
from oban2ojs.lower.wrappers import Wrappers
from oban2ojs.model.conf import SUPERVISED, unknown_parts
from oban2ojs.model.oban import Application


class Outside:
    def __init__(
        self, index: Index, app: Application, follows: Callable[[str], bool], homes: Homes | None
    ) -> None:
        """`follows` picks the modules, besides the workers, whose every function is translated.

        Without `homes`, all other functions are ports, and so are Ecto's.
        """
        self.index = index
        self.homes = homes
        # Lowers a function now, to learn what it needs. The translation supplies it.
        self.explore: Callable[[Function], None] = lambda _: None
        self._follows = follows
        self.workers = {worker.module: worker for worker in app.workers}
        self.app = app
        self.has_one_oban = len(app.instances) < 2
        version = tuple(map(int, re.findall(r"\d+", app.oban_version or "")))
        self.predates_months = () < version < (2, 24)
        self.repos = Repos(index)
        self.connections = Connections(index, app, self.repos)
        self.dependencies = Dependencies(index, app)
        self.ports = Ports(index, self.repos)
        self.queries: dict[ir.Ref, Query] = {}
        self.settings = Settings(index)
        self.units: dict[str, Unit] = {}
        self.waiting: dict[ir.Ref, Request] = {}
        parts = (part for one in app.instances or (None,) for part in unknown_parts(one))
        self._unknown_conf = frozenset({*SUPERVISED, *parts})

    def is_translated(self, module: str) -> bool:
        """Whether a call into this module becomes a Call. Otherwise it becomes a port."""
        return module in self.workers or self._follows(module)

    @cached_property
    def tables(self) -> Tables:
        return Tables(self.index, self.app.versions)

    def is_own(self, function: Function) -> bool:
        """Whether it is translated whatever it holds, as a worker's functions are."""
        chosen = self.index.supplied.translated
        if self.is_translated(function.module):
            return True
        name = f"{function.module}.{function.name}/{function.arity}"
        return self.homes is not None and (function.module in chosen or name in chosen)

    def is_followed(self, function: Function) -> bool:
        """Whether a call of it becomes a Call, as far as is known."""
        if self.is_own(function):
            return True
        homes = self.homes
        is_kept = homes is None or self.is_kept(function.module)
        return not is_kept and not (homes and homes.is_settled and function in homes.ported)

    def is_kept(self, name: ir.Ref | str) -> bool:
        """Whether this function or module is a port by `oban2ojs.toml`, or by being written."""
        written = self.homes.written if self.homes else ()
        return str(name) in self.index.supplied.ports or str(name) in written

    def unit(self, name: str) -> Unit:
        """`name` is a worker, or a module of the application."""
        if name not in self.units:
            module, worker = self.index.module(name), self.workers.get(name)
            if worker:
                span = worker.use_span
            else:
                assert module is not None
                span = self.index.span(module.at)
            unit = Unit(name, module, worker, span, self.waiting, self._unknown_conf)
            unit.wrappers = Wrappers(self.index, module, unit.notes) if module else None
            self.units[name] = unit
        return self.units[name]
