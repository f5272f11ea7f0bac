"""Lowers any function of the application when it is asked for, as the call graph needs."""

from __future__ import annotations

from functools import partial

from oban2ojs import ir
from oban2ojs.elixir.index import Index
from oban2ojs.lower import functions
from oban2ojs.lower.translation import Translation, Unit
from oban2ojs.model.oban import Application


class OnDemand:
    """Keeps its own ports, settings and notes, so that the handlers' stay as they are."""

    def __init__(self, index: Index, app: Application) -> None:
        self._index = index
        self._translation = translation = Translation(index, app.oban_version, app.instances)
        for worker in app.workers:
            name = worker.module
            translation.units[name] = Unit(translation, name, index.module(name), worker)

    def find(self, called: ir.Ref) -> ir.Ref | None:
        """The function that a port stands for, if the application's source defines it."""
        translation, module = self._translation, self._index.module(called.module)
        source = module.function(called.name, called.arity) if module else None
        if source is None or not source.clauses or source.kind not in ("def", "defp"):
            return None
        unit = Unit(translation, called.module, module)
        return translation.units.setdefault(called.module, unit).request(source)

    def function(self, ref: ir.Ref) -> ir.Function:
        """`ref` is what `find` gave, or the target of a Call in a function that this gave."""
        translation = self._translation
        while ref not in translation.functions:
            translation.add(partial(functions.lower, translation.waiting.popleft()))
        return translation.functions[ref]

    def port(self, ref: ir.Ref) -> ir.Port:
        """`ref` is the target of a PortCall in a function that this gave."""
        return self._translation.ports.described(ref)
