"""Gives a function's variables their final names, and counts their reads.

A rebinding keeps the author's name unless the older value is still wanted, which a backward
liveness analysis decides.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count

from oban2ojs import ir
from oban2ojs.ir.facts import Node, children
from oban2ojs.stdlib import library

_PREFIXES = {False: ("new", "next", "later", "other"), True: ("inner", "other", "next", "later")}


def name_variables(params: tuple[ir.Var, ...], body: ir.Block) -> bool:
    """Returns whether the function restarts itself, which makes its parameters change."""
    liveness = _Liveness()
    liveness.function(params, body)
    in_order = liveness.everything[::-1]
    variables = [*params, *sorted(in_order, key=lambda var: var.synthetic)]
    stems = {var.name: var.name for var in variables}
    named: set[ir.Var] = set()
    for var in dict.fromkeys(variables):
        taken = {other.name for other in liveness.conflicts.get(var, ()) if other in named}
        stem = var.name
        var.name = next(
            name
            for name in _candidates(var)
            if name not in taken and stems.setdefault(name, stem) == stem
        )
        named.add(var)
    return liveness.restarts


def _candidates(var: ir.Var) -> Iterator[str]:
    yield var.name
    yield from (f"{prefix}_{var.name}" for prefix in _PREFIXES[var.synthetic])
    yield from (f"{var.name}_{number}" for number in count(2))


@dataclass(slots=True)
class _Future:
    """What can still happen from one point of a function on."""

    read: set[ir.Var] = field(default_factory=set)
    bound: set[ir.Var] = field(default_factory=set)

    def copy(self) -> _Future:
        return _Future(set(self.read), set(self.bound))

    def merge(self, other: _Future) -> _Future:
        self.read |= other.read
        self.bound |= other.bound
        return self


class _Liveness:
    """Finds the variables that have one name and cannot share it."""

    def __init__(self) -> None:
        self.conflicts: dict[ir.Var, set[ir.Var]] = defaultdict(set)
        self.everything: list[ir.Var] = []
        self._written: list[ir.Var] = []  # in the function or closure at hand
        self._escaping: list[ir.Closure] = []
        self._after_loop = _Future()
        self.restarts = False

    def function(self, params: tuple[ir.Var, ...], body: ir.Block) -> None:
        self._bind_together(params, self._block(body, _Future()))
        if self.restarts:
            self._repeated(0, 0, params)

    def _separate(self, variables: Iterable[ir.Var], others: Iterable[ir.Var]) -> None:
        by_name = defaultdict(list)
        for var in variables:
            by_name[var.name].append(var)
        for other in others:
            for var in by_name.get(other.name, ()):
                if var is not other:
                    self.conflicts[var].add(other)
                    self.conflicts[other].add(var)

    def _bind_together(self, variables: Sequence[ir.Var], future: _Future) -> None:
        future.read.update(variables)
        self._separate(variables, future.read)
        future.read.difference_update(variables)
        future.bound.update(variables)
        self._written += variables
        self.everything += variables

    def _write(self, var: ir.Var, future: _Future) -> None:
        if var.mutable:
            # If another variable took its name after Declare, Go would assign to that one.
            future.read.add(var)
            self._written.append(var)
        else:
            self._bind_together((var,), future)

    def _repeated(self, written: int, escaping: int, wanted: Iterable[ir.Var]) -> None:
        """For code that runs again, given where its part of the two lists begins."""
        self._separate(self._written[written:], wanted)
        changing = set(self._written[written:])
        for closure in self._escaping[escaping:]:
            stale = changing.union(closure.snapshot)
            closure.snapshot = tuple(var for var in closure.captures if var in stale)

    def _read(self, future: _Future, *values: ir.Expr | None) -> None:
        pending: list[Node] = [value for value in values if value is not None]
        while pending:
            match node := pending.pop():
                case ir.Var():
                    node.uses += 1
                    future.read.add(node)
                case ir.Closure():
                    self._closure(node, future)
                    self._separate(node.captures, future.bound)
                    self._escaping.append(node)
                case ir.LibraryCall(target, (*args, ir.Closure() as callback)) if library.has(
                    target, "eager"
                ):
                    self._closure(callback, future)
                    pending += args
                case _:
                    pending += children(node)

    def _closure(self, closure: ir.Closure, future: _Future) -> None:
        outer, self._written = self._written, []
        self._bind_together(closure.params, self._block(closure.body, _Future()))
        self._separate(closure.captures, self._written)
        self._written = outer
        future.read.update(closure.captures)
        for var in closure.captures:
            var.captured = True

    def _block(self, block: ir.Block, future: _Future) -> _Future:
        for statement in reversed(block):
            future = self._statement(statement, future)
        return future

    def _statement(self, statement: ir.Statement, future: _Future) -> _Future:
        match statement:
            case ir.Assign(var, value):
                self._write(var, future)
                self._read(future, value)
            case ir.Declare(var) | ir.Collect(var):
                self._bind_together((var,), future)
            case ir.Append(var, value):
                future.read.add(var)
                self._read(future, value)
            case ir.Evaluate(value):
                self._read(future, value)
            case ir.Return(value) | ir.Raise(value):
                future = _Future()
                self._read(future, value)
            case ir.TailCall(args):
                self.restarts, future = True, _Future()
                self._read(future, *args)
            case ir.Continue():
                return self._after_loop.copy()
            case ir.If(test, then, otherwise):
                future = self._block(otherwise, future.copy()).merge(self._block(then, future))
                self._read(future, test)
            case ir.Match(subjects, clauses, otherwise, value):
                rest = self._block(otherwise, future.copy())
                for clause in reversed(clauses):
                    rest.merge(self._block(clause.body, future.copy()))
                    self._match(subjects, clause.patterns, clause.guard, rest)
                return self._subject(subjects[0], value, rest)
            case ir.Destructure(subject, pattern, guard, otherwise, value):
                future.merge(self._block(otherwise, _Future()))
                self._match((subject,), (pattern,), guard, future)
                return self._subject(subject, value, future)
            case ir.Loop():
                return self._loop(statement, future)
            case ir.Try():
                return self._try(statement, future)
        return future

    def _subject(self, subject: ir.Expr, value: ir.Expr | None, future: _Future) -> _Future:
        if value is not None and isinstance(subject, ir.Var):
            self._write(subject, future)
            self._read(future, value)
        return future

    def _match(
        self,
        subjects: tuple[ir.Var | ir.JobField, ...],
        patterns: tuple[ir.Pattern, ...],
        guard: ir.Expr | None,
        future: _Future,
    ) -> None:
        """`future` takes in the later clauses, since a pattern may bind and then fail."""
        self._read(future, guard)
        for subject in subjects:
            if isinstance(subject, ir.Var):
                future.read.add(subject)
            else:
                self._read(future, subject)
        bound: list[ir.Var] = []
        pending: list[Node] = list(patterns)
        while pending:
            node = pending.pop()
            if isinstance(node, ir.Capture):
                bound.append(node.var)
                pending += [node.pattern] if node.pattern else []
            elif isinstance(node, ir.Pattern):
                pending += children(node)
            elif isinstance(node, ir.Expr):
                self._read(future, node)
        self._bind_together(bound, future)

    def _loop(self, loop: ir.Loop, future: _Future) -> _Future:
        written, escaping = len(self._written), len(self._escaping)
        outer, self._after_loop = self._after_loop, future
        start = self._block(loop.body, future.copy())
        self._after_loop = outer
        self._bind_together((loop.var,), start)
        future.merge(start)
        self._repeated(written, escaping, future.read)
        self._read(future, loop.source)
        return future

    def _try(self, attempt: ir.Try, future: _Future) -> _Future:
        """Any statement of the body may lead to a handler, and any of those to `after`."""
        escaping, first = len(self._escaping), len(self._written)
        handled = self._block(attempt.after, future)
        last = handled.copy()
        handlers: list[tuple[tuple[ir.Var, ...], ir.Block]]
        handlers = [((r.var,) if r.var else (), r.body) for r in attempt.rescues]
        if attempt.catch:
            handlers.append(((attempt.catch.kind, attempt.catch.value), attempt.catch.body))
        written = len(self._written)
        for variables, body in handlers:
            start = self._block(body, last.copy())
            self._bind_together(variables, start)
            handled.merge(start)
        self._separate(self._written[written:], last.read)
        written = len(self._written)
        start = self._block(attempt.body, last)
        self._separate(self._written[written:], handled.read)
        for closure in self._escaping[escaping:]:
            self._separate(closure.captures, self._written[first:written])
        return start.merge(handled)
