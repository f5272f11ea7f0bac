"""What lies outside the module that is being translated: other modules, ports and settings.

Only the forms that make calls are given this. The others see just their Builder.
"""

import re
from collections.abc import Callable

from oban2ojs import ir
from oban2ojs.elixir.index import Index
from oban2ojs.lower.ports import Ports
from oban2ojs.lower.query_parts import Query
from oban2ojs.lower.repos import Repos
from oban2ojs.lower.settings import Settings
from oban2ojs.lower.units import Request, Unit
from oban2ojs.lower.wrappers import Wrappers
from oban2ojs.model.conf import SUPERVISED, unknown_parts
from oban2ojs.model.oban import Application


class Outside:
    def __init__(self, index: Index, app: Application, follows: Callable[[str], bool]) -> None:
        """`follows` picks the modules, besides the workers, whose functions are translated."""
        self._index = index
        self._follows = follows
        self.workers = {worker.module: worker for worker in app.workers}
        self.has_one_oban = len(app.instances) < 2
        version = tuple(map(int, re.findall(r"\d+", app.oban_version or "")))
        self.predates_months = () < version < (2, 24)
        self.repos = Repos(index)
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

    def is_kept(self, name: ir.Ref | str) -> bool:
        """Whether `oban2ojs.toml` makes a port of this function or worker."""
        return str(name) in self._index.supplied.ports

    def unit(self, name: str) -> Unit:
        """`name` is a worker, or a module of the application."""
        if name not in self.units:
            module, worker = self._index.module(name), self.workers.get(name)
            if worker:
                span = worker.use_span
            else:
                assert module is not None
                span = self._index.span(module.at)
            unit = Unit(name, module, worker, span, self.waiting, self._unknown_conf)
            unit.wrappers = Wrappers(self._index, module, unit.notes) if module else None
            self.units[name] = unit
        return self.units[name]
