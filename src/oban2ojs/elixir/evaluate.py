"""Works out as much of a value as the source decides. Nothing of the application is run.

Variables are evaluated only when needed, and statements that bind nothing are skipped, so an
answer says what an expression gives and not that it is free of effects.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import cached_property, partial

from oban2ojs.elixir import forms, library, literals
from oban2ojs.elixir import values as v
from oban2ojs.elixir.catalog import Catalog
from oban2ojs.elixir.modules import Function, FunctionClause
from oban2ojs.elixir.patterns import Bindings, Matcher, Verdict, all_of, bound_names
from oban2ojs.elixir.scope import Bound, Scope
from oban2ojs.elixir.sizes import TooLarge
from oban2ojs.model import terms as t

# For one question: how many functions may be entered, and how many of them inside one another.
_MAX_CALLS = 3000
_MAX_DEPTH = 30
# Going through a large value is work too.
_PARTS_PER_CALL = 1000
# How many terms may wait on one another, as a long chain of variables makes them.
_MAX_NESTING = 1000


class Deferred:
    """The variables of one pattern, matched when the first of them is read."""

    def __init__(self, match: Callable[[], Bindings]) -> None:
        self._match = match

    @cached_property
    def bindings(self) -> Bindings:
        return self._match()


class Evaluator:
    def __init__(self, index: Catalog) -> None:
        self.index = index
        self._constants: dict[Bound, v.Value] = {}
        self._running: list[Function | None] = []
        self._calls_left = _MAX_CALLS
        self._nesting = 0
        self.calls_made = 0  # for all questions together

    def value(self, term: t.Term, scope: Scope) -> v.Value:
        if not self._running:
            self._calls_left = _MAX_CALLS
        if self._nesting >= _MAX_NESTING:
            return v.Runtime(term)
        self._nesting += 1
        try:
            found = self._value(term, scope)
        finally:
            self._nesting -= 1
        if not isinstance(term, t.Atom | t.Number | t.Alias):
            size = self.index.sizes.of(found)
            self._calls_left -= size // _PARTS_PER_CALL
            found = TooLarge(term) if size > v.MAX_PARTS else found
        if self.index.supplied.expressions:
            found = self.index.supplied.in_place_of(found, self.index.source(term))
        if not isinstance(found, v.Runtime | v.Choice):
            return found
        # An unknown is reported as the expression that the user wrote where it was needed.
        if isinstance(term, t.Attribute | t.Block) or found.term is term:
            return found
        return v.Runtime(term) if type(found) is v.Runtime else replace(found, term=term)

    def _value(self, term: t.Term, scope: Scope) -> v.Value:
        match term:
            case t.Atom(name):
                return v.atom(name)
            case t.Call():
                return self._call_term(term, scope)
            case t.Var(name):
                return self._variable(name, term, scope)
            case t.Attribute(name, None) if bound := scope.attributes.get(name):
                return self.constant(bound)
            case t.Block(body):
                return self.sequence(body, scope)
            case t.Binary() | t.Unary():
                return forms.operation(self, term, scope)
            case t.Access(subject, key):
                return v.lookup(self.value(subject, scope), self.value(key, scope), None, term)
            case t.Apply(function, args):
                return self.apply(self.value(function, scope), self.values(args, scope), term)
            case t.Fn(clauses):
                return self._closure(term, lambda args: self.select(clauses, args, scope, term))
            case t.Capture(body):
                return self._closure(term, partial(self._run_capture, body, scope))
            case t.CaptureArg(position):
                return self._variable(f"&{position}", term, scope)
            case t.FunctionRef(receiver, name):
                return v.Function(lambda args: self._dispatch(receiver, name, args, scope, term))
        return literals.literal(self, term, scope)

    def constant(self, bound: Bound) -> v.Value:
        """The value of an attribute or of a struct's default, which is worked out once."""
        if bound not in self._constants:
            self._constants[bound] = self.value(*bound)
        return self._constants[bound]

    def values(self, terms: Sequence[t.Term], scope: Scope) -> list[v.Value]:
        return [self.value(term, scope) for term in terms]

    def sequence(self, body: Sequence[t.Term], scope: Scope) -> v.Value:
        for statement in body[:-1]:
            scope = self.after(statement, scope)
        return self.value(body[-1], scope) if body else None

    def after(self, statement: t.Term, scope: Scope) -> Scope:
        """The scope that follows a statement."""
        match statement:
            case t.Binary("=" | "<-", pattern, source):
                inner = self.after(source, scope)
                return self.bind(pattern, lambda: self.value(source, scope), inner)
            case t.Block(body):
                for inner_statement in body:
                    scope = self.after(inner_statement, scope)
                return scope
        return scope.after(statement)

    def bind(self, pattern: t.Term, value: Callable[[], v.Value], scope: Scope) -> Scope:
        """`scope` with the variables of a pattern that is taken to match."""

        def match() -> Bindings:
            matcher = Matcher(lambda term: self.value(term, scope))
            guarded = isinstance(pattern, t.Binary) and pattern.operator == "when"
            head = pattern.left if guarded and isinstance(pattern, t.Binary) else pattern
            return {} if matcher.match(head, value()) is False else matcher.bindings

        return scope.with_variables(dict.fromkeys(bound_names(pattern), Deferred(match)))

    def _variable(self, name: str, term: t.Term, scope: Scope) -> v.Value:
        if name in scope.variables:
            found = scope.variables[name]
            return (
                found.bindings.get(name, v.Runtime(term)) if isinstance(found, Deferred) else found
            )
        if name == "__MODULE__" and scope.module:
            return v.module_atom(scope.module)
        if name == "__ENV__":
            return environment(scope, term)
        if name == "__CALLER__" and scope.caller:
            return environment(scope.caller, term)
        return v.Runtime(term)

    def matches(
        self, patterns: Sequence[t.Term], guard: t.Term | None, args: list[v.Value], scope: Scope
    ) -> tuple[Verdict, Scope]:
        """Whether a clause's head accepts `args`, and the scope of its body."""
        matcher = Matcher(lambda term: self.value(term, scope))
        verdict = len(patterns) == len(args) and all_of(map(matcher.match, patterns, args))
        if verdict is False:
            return False, scope
        inner = scope.with_variables(matcher.bindings)
        return all_of([verdict, guard is None or v.truth(self.value(guard, inner))]), inner

    def select(
        self, clauses: Sequence[t.Clause], args: list[v.Value], scope: Scope, subject: t.Term
    ) -> v.Value:
        """The value of the first clause to match, or of each that may be the first."""
        branches = []
        for clause in clauses:
            verdict, inner = self.matches(clause.patterns, clause.guard, args, scope)
            if verdict is not False:
                branches.append(Bound(clause.body, inner))
            if verdict:
                break
        return self.branch(branches, subject)

    def branch(self, branches: list[Bound], condition: t.Term) -> v.Value:
        """The value of whichever branch the run-time `condition` leads to."""
        with self.depending_on(condition if len(branches) > 1 else None):
            return v.either([self.value(*branch) for branch in branches], condition)

    def depending_on(self, condition: t.Term | None) -> AbstractContextManager[None]:
        """Surrounds the evaluation of code that runs only if a run-time `condition` says so."""
        return nullcontext()

    def setting(self, app: str, key: str, default: v.Value, term: t.Term, early: bool) -> v.Value:
        """What `Application.get_env` gives, at compile time if `early`."""
        return self.index.setting(app, key, default, term, early)

    def _closure(self, term: t.Term, run: Callable[[list[v.Value]], v.Value]) -> v.Function:
        return v.Function(lambda args: self._entering(None, term, lambda: run(args)))

    def _run_capture(self, body: t.Term, scope: Scope, args: list[v.Value]) -> v.Value:
        numbered = {f"&{position}": arg for position, arg in enumerate(args, 1)}
        return self.value(body, scope.with_variables(numbered))

    def _entering(
        self, function: Function | None, term: t.Term, run: Callable[[], v.Value]
    ) -> v.Value:
        if not self._running and not self._nesting:
            self._calls_left = _MAX_CALLS
        if self._calls_left <= 0 or len(self._running) >= _MAX_DEPTH:
            return v.Runtime(term)
        self._calls_left -= 1
        self.calls_made += 1
        self._running.append(function)
        try:
            return run()
        finally:
            self._running.pop()

    def repeating(self, term: t.Term, run: Callable[[], v.Value]) -> v.Value:
        """Counts one turn of a loop against the limit on work."""
        return self._entering(None, term, run)

    def apply(self, function: v.Value, args: list[v.Value], term: t.Term) -> v.Value:
        return v.each(
            function, lambda one: one.call(args) if isinstance(one, v.Function) else v.Runtime(term)
        )

    def _call_term(self, call: t.Call, scope: Scope) -> v.Value:
        if call.receiver is None and (form := forms.SPECIAL.get(call.name)):
            return form(self, call, scope)
        if call.receiver is not None and not call.parens and not scope.resolve(call.receiver):
            return v.each(
                self.value(call.receiver, scope),
                lambda owner: (
                    v.lookup(owner, v.Atom(call.name), v.NEVER, call)
                    if isinstance(owner, dict)
                    else self.call_on(owner, call.name, [], scope, call)
                ),
            )
        return self._dispatch(call.receiver, call.name, _Arguments(self, call, scope), scope, call)

    def _dispatch(
        self,
        receiver: t.Term | None,
        name: str,
        args: Sequence[v.Value],
        scope: Scope,
        term: t.Term,
    ) -> v.Value:
        if receiver is not None:
            return self.call_on(self.value(receiver, scope), name, args, scope, term)
        if name == "super" and isinstance(running := scope.function, Function):
            if running.overridden is not None:
                return self.run(running.overridden, list(args), term)
            return self.inherited(running.module, running.name, list(args), term)
        return self.call(self.local_owner(name, len(args), scope), name, args, scope, term)

    def local_owner(self, name: str, arity: int, scope: Scope) -> str:
        return self.index.callee(name, arity, scope) or "Kernel"

    def call_on(
        self, receiver: v.Value, name: str, args: Sequence[v.Value], scope: Scope, term: t.Term
    ) -> v.Value:
        """Calls a function of whichever module `receiver` is."""
        return v.each(receiver, lambda one: self.call(v.module_name(one), name, args, scope, term))

    def call(
        self, module: str | None, name: str, args: Sequence[v.Value], scope: Scope, term: t.Term
    ) -> v.Value:
        if module is None:
            return v.Runtime(term)
        if builtin := library.FUNCTIONS.get((module, name)):
            return library.invoke(builtin, library.Context(self, scope, term), list(args))
        if not self.index.declares(module) or not self.worth_entering(module, args, scope):
            return v.Runtime(term)
        found = self.index.module(module)
        function = found.function(name, len(args)) if found else None
        if function is None or function.is_macro:
            return v.Runtime(term)
        return self.run(function, list(args), term)

    def at_compile_time(self, scope: Scope) -> bool:
        return scope.caller is not None or (scope.module is not None and scope.function is None)

    def worth_entering(self, module: str, args: Sequence[v.Value], scope: Scope) -> bool:
        """Another module's file is parsed only where that is likely to give a known value."""
        return module == scope.module or not any(isinstance(arg, v.Runtime) for arg in args)

    def inherited(self, module: str, name: str, args: list[v.Value], term: t.Term) -> v.Value:
        """What `super` gives when the overridden function comes from a library."""
        return v.Runtime(term)

    def run(
        self, function: Function, args: list[v.Value], term: t.Term, caller: Scope | None = None
    ) -> v.Value:
        """Calls a function of the application, or a macro when `caller` is given."""
        # Recursion on unknown arguments has no end that could be seen from here.
        if self._running.count(function) > 1 and not v.is_known(args):
            return v.Runtime(term)

        def run() -> v.Value:
            results = []
            possible = list(self.clauses(function, self.with_defaults(function, args), caller))
            with self.depending_on(term if len(possible) > 1 else None):
                for clause, scope in possible:
                    results.append(forms.guarded_body(self, clause.blocks, scope, term))
            return v.either(results, term)

        return self._entering(function, term, run)

    def with_defaults(self, function: Function, args: Sequence[v.Value]) -> list[v.Value]:
        complete = list(args)
        for position in function.defaulted(len(args)):
            complete.insert(position, self.value(*function.defaults[position]))
        return complete

    def clauses(
        self, function: Function, args: list[v.Value], caller: Scope | None = None
    ) -> Iterator[tuple[FunctionClause, Scope]]:
        """Each clause that may be the one to accept `args`, with the scope of its body."""
        for clause in function.clauses:
            outer = replace(clause.scope, function=function, caller=caller)
            verdict, scope = self.matches(clause.params, clause.guard, args, outer)
            if verdict is not False:
                yield clause, scope
            if verdict and function.condition is None:
                return


class _Arguments(Sequence[v.Value]):
    """A call's arguments, evaluated only if the function turns out to be one that is followed."""

    def __init__(self, evaluator: Evaluator, call: t.Call, scope: Scope) -> None:
        self._evaluate = partial(evaluator.values, call.args, scope)
        self._count = len(call.args)

    @cached_property
    def _values(self) -> list[v.Value]:
        return self._evaluate()

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, position: int | slice) -> v.Value:  # type: ignore[override]
        return self._values[position]


def environment(scope: Scope, term: t.Term) -> v.Value:
    """The `Macro.Env` of a scope, as far as macros commonly read it."""
    module = v.module_atom(scope.module) if scope.module else None
    return {v.Atom("module"): module, v.OTHER_KEYS: v.Runtime(term)}
