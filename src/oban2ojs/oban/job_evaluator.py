"""Follows job changesets, and the workflows made of them, through the application's code."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from oban2ojs.config import Config
from oban2ojs.elixir import values as v
from oban2ojs.elixir.evaluate import Evaluator
from oban2ojs.elixir.index import Index
from oban2ojs.elixir.literals import text
from oban2ojs.elixir.scope import Scope
from oban2ojs.elixir.words import words_of
from oban2ojs.model import terms as t
from oban2ojs.oban import graphs, milliseconds
from oban2ojs.oban.changesets import Changeset, Multi, PerhapsChangeset, carries_jobs, changed
from oban2ojs.oban.declarations import Declarations
from oban2ojs.oban.option_values import STATE_GROUPS, StateGroup
from oban2ojs.oban.options import USE_OPTIONS, Written, checked_use
from oban2ojs.oban.versions import as_accepted, parse_version

_LIBRARIES = re.compile(
    r":|(Kernel|Map|MapSet|Keyword|Range|URI|Date|Time|(Naive)?DateTime|Decimal|Ecto|Oban)(\.|$)"
)
_NEW_CALL = re.compile(rb"\bnew\b")
_IMPORTABLE = {
    "Oban": {"insert", "insert!", "insert_all", "cancel_job", "retry_job"},
    "Ecto.Changeset": {"put_change", "change", "force_change"},
    **dict.fromkeys(graphs.BUILDERS, graphs.STEP_FUNCTIONS),
}


class JobEvaluator(Evaluator):
    index: Index

    def __init__(
        self, index: Index, declarations: Declarations, config: Config, version: str | None
    ) -> None:
        super().__init__(index)
        self.workers = declarations.workers
        self._oban_files = set(declarations.files)
        self._facades = declarations.facades
        self._supplied = config.workers
        self.oban_version = parse_version(version)
        self._short_names = {name.rpartition(".")[2].encode() for name in self.workers}
        self._declared: dict[str, Written] = {}
        self._builds_jobs = cache(self._may_build_jobs)

    def declared_options(self, module: str) -> Written:
        """Everything that a worker's `use` says, Pro's options included."""
        if module not in self._declared:
            declaration = self.workers[module]
            term = declaration.term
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
        options = checked_use(as_accepted(options, self.oban_version))
        given = self._supplied.get(module, {})
        supplied = {name: given[name] for name in USE_OPTIONS if name in given}
        # An unknown list could set any option, so none of them may keep its default.
        unknowns = dict.fromkeys(USE_OPTIONS if options.rest else (), options.rest)
        return replace(options, values=options.values | unknowns | supplied, rest=None)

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
        if owner is None and name in _IMPORTABLE["Oban"] and scope.module in self._facades:
            return str(scope.module)
        if owner is None:
            for imported in reversed(scope.imports):
                if imported.only is None and name in _IMPORTABLE.get(imported.module, ()):
                    return imported.module
        return owner or "Kernel"

    def call(
        self, module: str | None, name: str, args: Sequence[v.Value], scope: Scope, term: t.Term
    ) -> v.Value:
        if name == "new" and len(args) in (1, 2) and self._makes_a_job(module):
            return self._new(module, list(args), term)
        if module in graphs.BUILDERS or self._is_inherited_builder(module, name, len(args)):
            return graphs.call(module, name, list(args), term, self)
        if module == "Ecto.Changeset" and args and carries_jobs(args[0]):
            return v.each(args[0], lambda one: changed(one, name, list(args)[1:], term))
        if module == "Ecto.Multi":
            return Multi(term, name, args)
        if helper := _HELPERS.get((module, name, len(args))):
            return helper(term, *args)
        if name == "__opts__" and module in self.workers:
            return [*_as_list(self.use_options(module)), (v.Atom("worker"), module)]
        result = super().call(module, name, args, scope, term)
        return milliseconds.marked(module, name, args, result)

    def _is_inherited_builder(self, module: str | None, name: str, arity: int) -> bool:
        worker = self.workers.get(module or "") if name in graphs.WORKER_FUNCTIONS else None
        return worker is not None and worker.is_pro and not worker.module.function(name, arity)

    def _makes_a_job(self, module: str | None) -> bool:
        """Whether the module's `new` may. A computed module, or one from elsewhere, may."""
        if module is None or module == "Oban.Job" or module in self.workers:
            return True
        return not _LIBRARIES.match(module) and self.index.module(module) is None

    def _new(self, module: str | None, args: list[v.Value], term: t.Term) -> v.Value:
        if module in self.workers:
            return self._workers_new(module, args, term)
        own = Written.of(args[1] if len(args) > 1 else [], term)
        if module == "Oban.Job":
            return Changeset(own.values.get("worker", own.rest), args[0], own, term, own)
        receiver = term.receiver if isinstance(term, t.Call | t.FunctionRef) else None
        worker = v.module_atom(module) if module else v.Runtime(receiver or term)
        unseen = Written(dict.fromkeys(USE_OPTIONS, v.Runtime(term)))
        return PerhapsChangeset(term, Changeset(worker, args[0], unseen.merged(own), term, own))

    def _workers_new(self, name: str, args: list[v.Value], term: t.Term) -> v.Value:
        module = self.workers[name].module
        overriding = module.function("new", len(args)) or module.function("new", 2)
        if overriding is None:
            return self.inherited(name, "new", args, term)
        # Oban's `new/1` passes no options to an overriding `new/2`.
        given = args if module.function("new", len(args)) else [*args, []]
        built = self.run(overriding, given, term)
        if carries_jobs(built):
            return built
        # It could not be followed, so all that is sure is the worker.
        unknown = v.Runtime(term)
        options = replace(self.use_options(name), rest=unknown)
        return Changeset(v.module_atom(name), unknown, options, term)

    def inherited(self, module: str, name: str, args: list[v.Value], term: t.Term) -> v.Value:
        if name != "new" or module not in self.workers or not args:
            return v.Runtime(term)
        own = Written.of(args[1] if len(args) > 1 else [], term)
        worker = own.values.get("worker", v.module_atom(module))
        options = as_accepted(self.use_options(module).merged(own), self.oban_version)
        return Changeset(worker, args[0], options, term, own)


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
