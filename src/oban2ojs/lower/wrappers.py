"""Decorators and macros that may put code around a worker's functions, out of this tool's sight."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from oban2ojs import ir
from oban2ojs.elixir.index import Index
from oban2ojs.elixir.modules import Function, FunctionClause, Module
from oban2ojs.elixir.scope import Bound
from oban2ojs.lower.excerpts import quote_from_line
from oban2ojs.lower.unread_macros import Unread, is_harmless, touches, unread_macros
from oban2ojs.model import terms as t
from oban2ojs.model.findings import Note

# Attributes that mark the next function, and the `use` that gives each its meaning.
_MARKS = {"decorate": None, "retry": "Retry.Annotation", "trace": "NewRelic.Tracer"}
# Decorators that record a span, and let the function's value or error through.
_TRACING = {
    "Appsignal.Instrumentation.Decorators": ("instrument", "transaction", "transaction_event"),
    "NewRelic.Tracer": ("trace",),
    "OpenTelemetryDecorator": ("trace", "with_span"),
}
# These decide the job's policy, so a wrapper matters even if the handler never calls them.
_POLICY = (("backoff", 1), ("timeout", 1), ("new", 1), ("new", 2))


class Wrappers:
    """The decorators and macros that may wrap the functions of one module."""

    def __init__(self, index: Index, module: Module, notes: dict[Note, None]) -> None:
        self._index = index
        self._module = module
        self._notes = notes
        self._used = {use.module for use in module.uses}
        self._unread = unread_macros(index, module)
        self._decorators: dict[FunctionClause, list[Unread]] = defaultdict(list)
        spent: set[t.Term] = set()
        for clause in module.clauses:
            self._decorators[clause] += self._marks(clause, spent)

    def holes(self, function: Function, is_entry: bool) -> list[ir.Hole]:
        """What must be ported, or found harmless, before the function's translation may run."""
        policy = (self._module.functions.get(signature) for signature in _POLICY if is_entry)
        found = (one for each in (function, *filter(None, policy)) for one in self._around(each))
        return [self._hole(one) for one in dict.fromkeys(found)]

    def _around(self, function: Function) -> Iterator[Unread]:
        for clause in function.clauses:
            for one in self._decorators[clause]:
                if any(one.name in _TRACING.get(used, ()) for used in self._used):
                    self._note(
                        "tracing_dropped", one, f"`{one.what}` records no span in the handler"
                    )
                elif not is_harmless(self._index, one.name):
                    yield one
        yield from (one for one in self._unread if not one.call or touches(one.call, function))

    def _marks(self, clause: FunctionClause, spent: set[t.Term]) -> Iterator[Unread]:
        attributes = clause.scope.attributes
        for name, provider in _MARKS.items():
            if provider is None or provider in self._used:
                for value in _every_value(attributes.get(name), name):
                    if value not in spent:
                        spent.add(value)
                        yield self._mark(name, value)
        for value in _every_value(attributes.get("decorate_all"), "decorate_all"):
            yield self._mark("decorate_all", value)

    def _mark(self, attribute: str, value: t.Term) -> Unread:
        if attribute.startswith("decorate") and isinstance(value, t.Call | t.Var):
            return Unread(value.name, f"@{attribute} {value.name}", value.at)
        return Unread(attribute, f"@{attribute}", value.at)

    def _hole(self, one: Unread) -> ir.Hole:
        message = (
            f"`{one.what}` can change what this worker's functions do, and is not translated. "
            f'If it does not, add "{one.name}" to `harmless_macros`'
        )
        self._note("wrapped_function", one, message)
        source = quote_from_line(self._index, one.at).partition("\n")[0]
        what = f"{one.what}, which can wrap functions of {self._module.name}"
        return ir.Hole(what, source, self._index.span(one.at), reported_for=self._module.name)

    def _note(self, code: str, one: Unread, message: str) -> None:
        self._notes[Note(code, self._index.span(one.at), message, self._module.name)] = None


def _every_value(bound: Bound | None, name: str) -> Iterator[t.Term]:
    """The values that an attribute has been given so far, the latest first."""
    while bound is not None:
        yield bound.term
        bound = bound.scope.attributes.get(name)
