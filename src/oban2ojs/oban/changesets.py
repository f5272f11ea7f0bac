"""Follows job changesets, and the workflows made of them, through the application's code."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from oban2ojs.config import Config
from oban2ojs.elixir import values as v
from oban2ojs.elixir.evaluate import Evaluator
from oban2ojs.elixir.index import Index
from oban2ojs.elixir.literals import text
from oban2ojs.elixir.scope import Scope
from oban2ojs.elixir.words import words_of
from oban2ojs.model import terms as t
from oban2ojs.oban import graphs
from oban2ojs.oban.declarations import Declaration, Declarations
from oban2ojs.oban.option_values import STATE_GROUPS, StateGroup
from oban2ojs.oban.options import USE_OPTIONS, Written, checked_use, without_idle_keys

_NEWEST_OBAN = (2, 23)
_TIMER_FUNCTIONS = {(":timer", name) for name in ("seconds", "minutes", "hours", "hms")}
_LIBRARIES = re.compile(
    r":|(Kernel|Map|MapSet|Keyword|Range|URI|Date|Time|(Naive)?DateTime|Decimal|Ecto|Oban)(\.|$)"
)
_NEW_CALL = re.compile(rb"\bnew\b")


@dataclass(frozen=True, slots=True)
class Changeset:
    worker: v.Value
    args: v.Value
    options: Written
    term: t.Term
    own: Written = field(default_factory=Written)  # the options that the call itself gives


@dataclass(frozen=True, slots=True)
class PerhapsChangeset(v.Runtime):
    """What `new` gives for a module that is computed, or whose source is not here."""

    changeset: Changeset


@dataclass(frozen=True, slots=True)
class Multi(v.Runtime):
    """An `Ecto.Multi`, as its last operation. The earlier ones are that one's first argument."""

    operation: str
    args: Sequence[v.Value] = field(compare=False)

    def changes(self) -> dict[v.Value, v.Value]:
        """What a later step's function receives."""
        earlier = self.args[0] if self.args else None
        unknown = v.Runtime(self.term)
        changes = (
            earlier.changes() if isinstance(earlier, Multi) else v.make_map([unknown], self.term)
        )
        match self.operation, list(self.args)[1:]:
            case "put", [key, value] if v.is_key(key):
                changes[key] = value
            case "run", [key, v.Function(run)] if v.is_key(key):
                results = v.options(run([unknown, dict(changes)]))
                found = [
                    one[1] for one in results if isinstance(one, tuple) and one[:-1] == (v.OK,)
                ]
                changes[key] = v.either([*found, unknown], self.term)
        return changes


class Milliseconds(int):
    """An integer that came from `:timer` or `to_timeout`."""


@dataclass(frozen=True, slots=True)
class RuntimeMilliseconds(v.Runtime):
    pass


class JobEvaluator(Evaluator):
    def __init__(
        self, index: Index, declarations: Declarations, config: Config, version: str | None
    ) -> None:
        super().__init__(index)
        self.workers = declarations.workers
        self._oban_files = set(declarations.files)
        self._supplied = config.workers
        self.oban_version = tuple(map(int, re.findall(r"\d+", version or "")[:2])) or _NEWEST_OBAN
        self._short_names = {name.rpartition(".")[2].encode() for name in self.workers}
        self._declared: dict[str, Written] = {}
        self._builds_jobs = cache(self._may_build_jobs)

    def declared_options(self, module: str) -> Written:
        """Everything that a worker's `use` says, Pro's options included."""
        if module not in self._declared:
            declaration = self.workers[module]
            term = use_term(declaration)
            # This also stands while the options are evaluated, in case they build a job.
            self._declared[module] = Written(rest=v.Runtime(term))
            if declaration.understood:
                lists = [
                    self.value(use.options, use.scope) if use.options else []
                    for use in declaration.uses
                ]
                self._declared[module] = Written.of(v.either(lists, term), term)
        return self._declared[module]

    def use_options(self, module: str) -> Written:
        options = self.declared_options(module)
        if self.workers[module].is_pro:
            options = options.without(options.values.keys() - USE_OPTIONS)
        options = checked_use(self._as_accepted(options))
        given = self._supplied.get(module, {})
        supplied = {name: given[name] for name in USE_OPTIONS if name in given}
        # An unknown list could set any option, so none of them may keep its default.
        unknowns = dict.fromkeys(USE_OPTIONS if options.rest else (), options.rest)
        return replace(options, values=options.values | unknowns | supplied, rest=None)

    def _as_accepted(self, options: Written) -> Written:
        return options if self.oban_version >= (2, 20) else without_idle_keys(options)

    def worth_entering(self, module: str, args: Sequence[v.Value], scope: Scope) -> bool:
        return (
            any(map(self._builds_jobs, self.index.homes(module)))
            or super().worth_entering(module, args, scope)
            or any(map(carries_jobs, args))
        )

    def _may_build_jobs(self, path: str) -> bool:
        data = self.index.files[path].data
        return path in self._oban_files or (
            _NEW_CALL.search(data) is not None and not self._short_names.isdisjoint(words_of(data))
        )

    def local_owner(self, name: str, arity: int, scope: Scope) -> str:
        owner = self.index.callee(name, arity, scope)
        injected = name == "new" or name in graphs.WORKER_FUNCTIONS
        if owner is None and injected and scope.module in self.workers:
            return str(scope.module)
        if owner is None:
            for imported in reversed(scope.imports):
                if imported.only is None and name in _IMPORTABLE.get(imported.module, ()):
                    return imported.module
        return owner or "Kernel"

    def call(
        self, module: str | None, name: str, args: Sequence[v.Value], scope: Scope, term: t.Term
    ) -> v.Value:
        if (
            name == "new"
            and len(args) in (1, 2)
            and (built := self._new(module, args, scope, term))
        ):
            return built
        if module in graphs.BUILDERS or (
            name in graphs.WORKER_FUNCTIONS and self._lacks(module, name, args)
        ):
            return graphs.call(module, name, list(args), term, self)
        if module == "Ecto.Changeset" and args and carries_jobs(args[0]):
            return v.each(args[0], lambda one: _changed(one, name, list(args)[1:], term))
        if module == "Ecto.Multi":
            return Multi(term, name, args)
        if helper := _HELPERS.get((module, name, len(args))):
            return helper(term, *args)
        if name == "__opts__" and module in self.workers:
            return [*_as_list(self.use_options(module)), (v.Atom("worker"), module)]
        return _tracking_milliseconds(
            module, name, args, super().call(module, name, args, scope, term)
        )

    def _lacks(self, module: str | None, name: str, args: Sequence[v.Value]) -> bool:
        """Whether this is a Pro worker that has no function of its own by that name."""
        worker = self.workers.get(module or "")
        return worker is not None and worker.is_pro and not worker.module.function(name, len(args))

    def _new(
        self, module: str | None, args: Sequence[v.Value], scope: Scope, term: t.Term
    ) -> v.Value:
        """A call to some module's `new`; None when it has nothing to do with jobs."""
        worker = self.workers.get(module or "")
        if worker is not None:
            own = worker.module.function("new", len(args))
            if own is not None:
                return self.run(own, list(args), term)
            if overriding := worker.module.function("new", 2):
                return self.run(overriding, [args[0], []], term)
            return self.inherited(worker.module.name, "new", list(args), term)
        if (
            module
            and module != "Oban.Job"
            and (_LIBRARIES.match(module) or self.index.module(module))
        ):
            return None
        options = Written.of(args[1] if len(args) > 1 else [], term)
        if module == "Oban.Job":
            return Changeset(
                options.values.get("worker", options.rest), args[0], options, term, options
            )
        receiver = term.receiver if isinstance(term, t.Call | t.FunctionRef) else None
        named = v.module_atom(module) if module else v.Runtime(receiver or term)
        # Its own options are out of sight. Those of a computed module belong to that module.
        unseen = Written(dict.fromkeys(USE_OPTIONS[:3] if module else (), v.Runtime(term)))
        return PerhapsChangeset(
            term, Changeset(named, args[0], unseen.merged(options), term, options)
        )

    def inherited(self, module: str, name: str, args: list[v.Value], term: t.Term) -> v.Value:
        if name != "new" or module not in self.workers or not args:
            return v.Runtime(term)
        own = Written.of(args[1] if len(args) > 1 else [], term)
        worker = own.values.get("worker", v.module_atom(module))
        return Changeset(
            worker, args[0], self._as_accepted(self.use_options(module).merged(own)), term, own
        )


_IMPORTABLE = {
    "Oban": {"insert", "insert!", "insert_all", "cancel_job", "retry_job"},
    "Ecto.Changeset": {"put_change", "change", "force_change"},
    **dict.fromkeys(graphs.BUILDERS, graphs.STEP_FUNCTIONS),
}


def use_term(declaration: Declaration) -> t.Term:
    """Stands for the `use` line of the worker itself, wherever a place is needed."""
    return t.Term(at=declaration.uses[0].origin)


def _state_group(term: t.Term, group: v.Value) -> v.Value:
    if isinstance(group, v.Atom) and group.name in STATE_GROUPS:
        return StateGroup(group.name)
    return v.Runtime(term)


def _decimal(term: t.Term, number: v.Value) -> v.Value:
    """A decimal goes into JSON as its text, as a date does."""
    written = text(number) or ""
    plain = re.fullmatch(r"-?(0|[1-9][0-9]*)(\.[0-9]{1,6})?", written)
    return v.Moment("Decimal", written) if plain else v.Runtime(term)


# Functions of Oban and its dependencies that options and args are computed with.
_HELPERS: dict[tuple[str | None, str, int], Callable[..., v.Value]] = {
    ("Oban.Job", "states", 0): lambda term: list(StateGroup("all")),
    ("Oban.Job", "unique_states", 1): _state_group,
    ("Oban.Worker", "to_string", 1): lambda term, worker: worker,
    ("Oban.Worker", "merge_opts", 2): lambda term, base, given: _as_list(
        Written.of(base, term).merged(Written.of(given, term))
    ),
    ("Decimal", "new", 1): _decimal,
}


def _as_list(options: Written) -> list[v.Value]:
    pairs: list[v.Value] = [(v.Atom(name), value) for name, value in options.values.items()]
    return [*pairs, v.Some(options.rest, options.rest.term)] if options.rest else pairs


def _changed(value: v.Value, name: str, args: list[v.Value], term: t.Term) -> v.Value:
    """A changeset after a function of `Ecto.Changeset`."""
    if not isinstance(value, Changeset) or name.startswith(("get_", "fetch_", "apply_")):
        return v.Runtime(term)
    if name.startswith("validate_") or name.endswith("_constraint"):
        return value
    changes: v.Value = v.Runtime(term)
    if name in ("put_change", "force_change") and len(args) == 2:
        changes = [tuple(args)]
    elif name == "change" and len(args) == 1:
        changes = v.elements(args[0], term)
    added = Written.of(changes, term)
    return replace(
        value,
        worker=added.values.get("worker", value.worker),
        args=added.values.get("args", value.args),
        options=value.options.merged(added),
    )


def _tracking_milliseconds(
    module: str | None, name: str, args: Sequence[v.Value], result: v.Value
) -> v.Value:
    timed = (module, name) in _TIMER_FUNCTIONS or (module, name) == ("Kernel", "to_timeout")
    if timed or (module == "Kernel" and name in "+*" and any(map(is_milliseconds, args))):
        if v.is_integer(result):
            return Milliseconds(result)
        if isinstance(result, v.Runtime):
            return RuntimeMilliseconds(result.term)
    return result


def is_milliseconds(value: v.Value) -> bool:
    return any(isinstance(one, Milliseconds | RuntimeMilliseconds) for one in v.options(value))


def parts(value: v.Value, depth: int = 4) -> Iterator[v.Value]:
    """The single things that a value may be or hold as a list."""
    for option in v.options(value):
        if not isinstance(option, list):
            yield option
        elif depth:
            for item in option:
                yield from parts(v.bare(item), depth - 1)


def carries_jobs(value: v.Value) -> bool:
    return any(isinstance(part, Changeset | graphs.Graph) for part in parts(value))
