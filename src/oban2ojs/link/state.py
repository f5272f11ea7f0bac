"""Finds where a transaction, a task or the process dictionary would span two homes."""

from __future__ import annotations

from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping
from typing import NamedTuple

from oban2ojs import ir
from oban2ojs.ir import Effect
from oban2ojs.ir.facts import Node, walk
from oban2ojs.link import held
from oban2ojs.link.flow import Flow, closures
from oban2ojs.link.held import Foreign, Held, Multi, Record
from oban2ojs.lower import repos
from oban2ojs.stdlib import library

Call = ir.Call | ir.PortCall
_IN_TRANSACTION = (Effect.DATABASE, Effect.TRANSACTION, Effect.ENQUEUE, Effect.UNSEEN)
_WITH_STATE = (Effect.PROCESS_STATE, Effect.UNSEEN)
# Such a port may run a closure in its own transaction, or in another process.
_AROUND_CLOSURES = (Effect.TRANSACTION, Effect.BEAM, Effect.UNSEEN, Effect.PROCESS_STATE)
_STATEFUL = ("database", "process", "task", "transaction")


class Split(NamedTuple):
    """The function must leave its part to Elixir. `what` completes "It has ..."."""

    function: ir.Ref
    what: str


class State:
    def __init__(
        self,
        functions: Mapping[ir.Ref, ir.Function],
        flow: Flow,
        calls: Mapping[ir.Ref, list[ir.Expr]],
        effects: Callable[[Call], Container[Effect]],
        label: Callable[[Call], str],
        is_lazy: Callable[[Call], bool],
    ) -> None:
        """`functions` are those that are translated, and `calls` has all the calls of each.

        A port `is_lazy` if it may return a stream.
        """
        self._functions, self._flow, self._calls = functions, flow, calls
        self._effects, self._label, self._is_lazy = effects, label, is_lazy
        self._holders = {call: ref for ref in functions for call in calls[ref]}

    def splits(self, is_own: Callable[[ir.Ref], bool]) -> Iterator[Split]:
        for call, ref in self._holders.items():
            given = self._flow.arguments.get(call, [])
            if isinstance(call, ir.LibraryCall):
                yield from self._in_library(ref, call, given)
            elif isinstance(call, Call) and self._is_port(call):
                yield from self._in_port(ref, call, held.together(given), is_own(ref))

    def of_job(self, reached: Collection[ir.Ref], start: str | None) -> Iterator[Split]:
        """For the functions of one job. `start` is what sets its state before it runs."""
        calls = [call for ref in reached for call in self._calls[ref]]
        users = [self._holders[call] for call in calls if _effect(call) == "process"]
        sharer = users and (start or self._first_with(calls, _WITH_STATE))
        for ref in users if sharer else ():
            yield Split(ref, f"a process dictionary that it shares with {sharer}")
        transactions = list(filter(_opens_transaction, calls))
        if transactions and (port := self._first_lazy(calls)):
            for call in transactions:
                yield Split(self._holders[call], f"a transaction that may walk a stream of {port}")
        nodes = (node for ref in reached for node in walk(self._functions[ref].body))
        if transactions and (need := next(filter(None, map(_need_of_insert, nodes)), None)):
            for call in transactions:
                if self._may_enqueue(self._flow.arguments[call][0], calls):
                    yield Split(self._holders[call], f"a transaction that inserts {need}")

    def _first_lazy(self, calls: list[ir.Expr]) -> str | None:
        """A stream from Elixir runs its queries there, wherever it is walked."""
        for call in calls:
            port = self._first_with([call], [Effect.DATABASE])
            if port and isinstance(call, Call) and self._is_lazy(call):
                return port
        return None

    def _applies_foreign(self, work: Held, inside: list[ir.Expr]) -> bool:
        """Whether it calls a function value that Elixir gave, and that may use the database."""
        called = (self._functions.get(one.target) for one in inside if isinstance(one, ir.Call))
        bodies = (one.body for one in (*self._with_captured(work), *called) if one)
        for node in (node for body in bodies for node in walk(body)):
            if not isinstance(node, ir.Apply):
                continue
            variables = (one for one in walk([node.function]) if isinstance(one, ir.Var))
            for _, thing in held.together(map(self._flow.of, variables)):
                if isinstance(thing, Foreign) and (
                    not thing.call or self._first_with([thing.call], _IN_TRANSACTION)
                ):
                    return True
        return False

    def _may_enqueue(self, work: Held, calls: list[ir.Expr]) -> bool:
        is_multi = any(isinstance(one, Multi) for one in held.itself(work))
        steps = (one for one in calls if is_multi and isinstance(one, ir.LibraryCall))
        return any("_job" in one.target.name for one in steps) or any(
            _effect(one) == "enqueue" for one in self._run_by(work)
        )

    def _is_port(self, call: Node) -> bool:
        return isinstance(call, ir.PortCall) or (
            isinstance(call, ir.Call) and call.target not in self._functions
        )

    def _first_with(self, calls: Iterable[ir.Expr], effects: Iterable[Effect] | None) -> str | None:
        """The first port among them with one of these effects, or with any or none."""
        for call in calls:
            if not (isinstance(call, Call) and self._is_port(call)):
                continue
            if effects is None or any(one in self._effects(call) for one in effects):
                return self._label(call)
        return None

    def _in_library(self, ref: ir.Ref, call: ir.LibraryCall, given: list[Held]) -> Iterator[Split]:
        opens = _opens_transaction(call)
        if opens or call.target.module == "Ecto.Multi":
            works = given[:2] if call.target.name in ("append", "prepend") else given[:1]
            if any(isinstance(one, Foreign) for work in works for one in held.itself(work)):
                yield Split(ref, "a transaction whose work comes from Elixir")
        # A write runs the functions of `prepare_changes` in a transaction.
        if opens or (_is_write(call) and closures(given[0])):
            inside = self._run_by(given[0])
            if port := self._first_with(inside, _IN_TRANSACTION):
                yield Split(ref, f"a transaction around {port}, which stays in Elixir")
            elif self._applies_foreign(given[0], inside):
                yield Split(ref, "a transaction whose work comes from Elixir")
            elif any(_effect(one) == "jobs" for one in inside):
                yield Split(ref, "a transaction that cancels or reads a job")
        elif _effect(call) == "task":
            inside = self._run_by(held.together(given))
            if port := self._first_with(inside, None):
                yield Split(ref, f"a task that calls {port}, which stays in Elixir")

    def _in_port(self, ref: ir.Ref, call: Call, given: Held, is_own: bool) -> Iterator[Split]:
        port = self._label(call)
        for maker in sorted({thing.maker for _, thing in given if isinstance(thing, Multi)}):
            if maker in self._functions:
                yield Split(maker, f"a Multi that is given to {port}, which stays in Elixir")
        may_prepare = any(isinstance(thing, Record) for _, thing in given)
        around = (*_AROUND_CLOSURES, *[Effect.DATABASE] * may_prepare)
        if not closures(given) or not self._first_with([call], around):
            return
        if not is_own and Effect.BEAM in self._effects(call):
            yield Split(ref, f"a closure that {port} may run in another process")
        for inner in self._run_by(given):
            if _effect(inner) in _STATEFUL:
                what = f"work that {port} may run in its own transaction or process"
                yield Split(self._holders[inner], what)

    def _with_captured(self, value: Held) -> set[ir.Closure]:
        pending = closures(value)
        seen = set(pending)
        while pending:
            closure = pending.pop()
            # A function is given its closures by a caller, so only captures can bring in others.
            captured = {one for var in closure.captures for one in closures(self._flow.of(var))}
            pending += captured - seen
            seen |= captured
        return seen

    def _run_by(self, value: Held) -> list[ir.Expr]:
        """The calls that the closures in a value may come to make."""
        nodes = (node for closure in self._with_captured(value) for node in walk(closure.body))
        calls = list(self._holders.keys() & nodes)
        entered = set[ir.Ref]()
        for call in calls:
            if isinstance(call, ir.Call) and not self._is_port(call) and call.target not in entered:
                entered.add(call.target)
                calls += self._calls[call.target]
        # Closures are found in no fixed order, and the first port is named in the report.
        order = {call: place for place, call in enumerate(self._holders)}
        return sorted(calls, key=order.__getitem__)


def _effect(call: ir.Expr) -> str | None:
    return library.entry(call.target).effect if isinstance(call, ir.LibraryCall) else None


def _is_write(call: ir.LibraryCall) -> bool:
    module, name, _ = call.target
    return module == "Ecto.Repo" and name in repos.WRITES


def _opens_transaction(call: ir.Expr) -> bool:
    is_rollback = isinstance(call, ir.LibraryCall) and call.target.name == "rollback"
    return _effect(call) == "transaction" and not is_rollback


def _need_of_insert(node: Node) -> str | None:
    """What an insert cannot give inside a transaction, since its job is sent after the commit."""
    match node:
        case ir.Atom("conflict?") | ir.Field(_, "conflict?"):
            return "a job, in code that reads `conflict?`"
        case ir.NewJob(batch=True):
            return "a batch"
        case ir.LibraryCall(target) if target.module.startswith("Oban.Pro"):
            return "a workflow or a batch"
    return None
