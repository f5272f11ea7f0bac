"""Ecto's calls as the project's own: queries, the Repo, changesets and Multi."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Protocol

from oban2ojs import ir
from oban2ojs.ecto import changesets, forms, reads, writes
from oban2ojs.ecto.host import Host, Inexact, OutOfSight
from oban2ojs.ecto.tables import Tables
from oban2ojs.elixir.index import Index
from oban2ojs.elixir.scope import Scope
from oban2ojs.ir.facts import keyword_entries
from oban2ojs.lower import choices, enqueueing, multi, nil_checks, repos, sight
from oban2ojs.lower.arguments import arguments
from oban2ojs.lower.builder import Builder
from oban2ojs.lower.destination import Destination
from oban2ojs.lower.homes import Unfit
from oban2ojs.lower.nodes import library_call, module_named
from oban2ojs.lower.outside import Outside
from oban2ojs.model import terms as t
from oban2ojs.stdlib import library

CHANGESET = "Ecto.Changeset"
_REPO, _SQL = "Ecto.Repo", "Ecto.Adapters.SQL"


class _Compiler(Protocol):
    """One of the modules that compile Ecto's calls."""

    NAMES: frozenset[str]

    def call(self, host: Host, tables: Tables, name: str, args: Sequence[ir.Expr]) -> ir.Expr: ...


class _Host:
    """Evaluates each term once, and shows one alternative of each choice."""

    def __init__(self, b: Builder) -> None:
        self._b = b
        self.values: dict[t.Term, ir.Expr] = {}
        self.picked: dict[t.Term, ir.Expr] = {}
        self.compared: list[ir.Expr] = []
        self.checked: list[Sequence[ir.Expr]] = []  # by each call that was compiled

    @property
    def index(self) -> Index:
        return self._b.index

    @property
    def scope(self) -> Scope:
        return self._b.scope

    def evaluate(self, term: t.Term) -> ir.Expr:
        if term not in self.values:
            self.values[term] = self._b.sighted(self._b.value(term))
        return self.picked.get(term) or choices.alternatives(self.values[term])[0].value

    def now(self, term: t.Term) -> ir.Expr:
        if term not in self.values:
            self.values[term] = self._b.hold(library_call("DateTime", "utc_now"), "now")
        return self.values[term]

    def refuse_nil(self, value: ir.Expr) -> None:
        self.compared.append(value)

    def checks_nil(self, values: Sequence[ir.Expr]) -> None:
        self.checked.append(values)

    def constant(self, name: str, value: ir.Expr) -> ir.Expr:
        return self._b.unit.shared_constant(name, value)


@contextmanager
def _exactly(b: Builder, term: t.Term) -> Iterator[None]:
    try:
        yield
    except Inexact as why:
        needs_caller = isinstance(why, OutOfSight)
        cause = isinstance(why, OutOfSight) and why.value and b.frame.sight.cause(why.value)
        what, span = (cause.what, cause.span) if cause else (why.what, b.index.span(term))
        raise Unfit(what, span, needs_caller=needs_caller) from None


def form(outside: Outside, b: Builder, call: t.Call) -> ir.Expr:
    """`from`, `where` and their like."""
    b.frame.sight.has_queries = True
    host = _Host(b)
    with _exactly(b, call):
        built = forms.build(host, outside.tables, call)
        terms, options, compared = list(host.values), [], []
        for when, picked in choices.combinations(list(host.values.values())):
            if when:
                host.picked, host.compared = dict(zip(terms, picked, strict=True)), []
                built = forms.build(host, outside.tables, call)
            options.append(choices.Alternative(when, built))
            compared.append(host.compared)
        if len(host.values) > len(terms):
            raise Inexact("a query whose parts depend on a run-time condition")
        nil_checks.emit(b, options, compared)
        return choices.choice(options)


def provider(outside: Outside, scope: Scope, call: t.Call) -> str | None:
    """The part of Ecto that a local call goes to, if no source defines its function."""
    is_repos = call.name in repos.FUNCTIONS
    if is_repos and scope.module and outside.connections.is_repo(scope.module):
        return scope.module
    for module, only, excluded in reversed(scope.imports):
        if only is None and (call.name, len(call.args)) not in excluded:
            if module == CHANGESET and call.name in changesets.NAMES:
                return module
            if module == "Ecto" and call.name in ("assoc", "assoc_loaded?", "build_assoc"):
                return module
            if is_repos and outside.connections.is_repo(module):
                return module
    return None


def serves(outside: Outside, called: ir.Ref) -> bool:
    module = called.module
    if module in (CHANGESET, multi.MODULE, _SQL, "Ecto"):
        return True
    source = outside.index.module(module)
    is_own = source and source.function(called.name, called.arity)
    return bool(source) and not is_own and outside.connections.is_repo(module)


def lower(
    outside: Outside, b: Builder, module: str, call: t.Call, to: Destination
) -> ir.Expr | None:
    with _exactly(b, call):
        for name in (module, f"{module}.{call.name}/{len(call.args)}"):
            if name in outside.index.supplied.ports:
                raise Inexact(f"{name}, which oban2ojs.toml lists under `port`")
        if module == multi.MODULE:
            return _multi(outside, b, call, to)
        if call.name in repos.TRANSACTIONS and call.args:
            work = multi.knowing_repo(call.args[0], t.Atom(f"Elixir.{module}", at=call.at), 1)
            call = replace(call, args=(work or call.args[0], *call.args[1:]))
        args = arguments(b, call)
        if module == CHANGESET:
            return _each(outside, b, changesets, call, args, to)
        if module == "Ecto":
            return _entry(b, ir.Ref(module, call.name, len(args)), args)
        if module == _SQL:
            repo = module_named(b.frame.sight.shape(args[0])) if args else None
            if repo is None or not call.name.startswith("query"):
                raise OutOfSight(f"a call of {_SQL}.{call.name}/{len(args)}")
            module, args = repo, args[1:]
        return _repo(outside, b, module, call, args, to)


def _repo(
    outside: Outside, b: Builder, repo: str, call: t.Call, args: list[ir.Expr], to: Destination
) -> ir.Expr | None:
    name = call.name
    if obstacle := outside.connections.obstacle(repo, name):
        raise Inexact(obstacle)
    if enqueued := enqueueing.through_repo(b, ir.Ref(_REPO, name, len(args)), args):
        return enqueued
    if name in reads.NAMES:
        return _each(outside, b, reads, call, args, to)
    if name in writes.NAMES:
        return _each(outside, b, writes, call, args, to)
    return _entry(b, ir.Ref(_REPO, name, len(args)), args)


def _multi(outside: Outside, b: Builder, call: t.Call, to: Destination) -> ir.Expr | None:
    repo = outside.connections.main
    if obstacle := outside.connections.obstacle(repo, "transaction") if repo else "a Multi":
        raise Inexact(obstacle)
    assert repo is not None
    call = multi.with_plain_steps(b, call, repo)
    return _entry(b, ir.Ref(multi.MODULE, call.name, len(call.args)), arguments(b, call))


def job_step(outside: Outside, ref: ir.Ref, args: Sequence[ir.Expr]) -> ir.Expr | None:
    step = multi.with_jobs(ref, args)
    repo = step and outside.connections.main
    return step if repo and not outside.connections.obstacle(repo, "transaction") else None


def _entry(b: Builder, ref: ir.Ref, args: list[ir.Expr]) -> ir.Expr:
    """A function of the library table, whose options must be in sight."""
    entry = library.find(*ref)
    if entry is None:
        raise Inexact(f"a call of {ref}")
    position = entry.position("options")
    if position is not None and position < len(args):
        args = _sighted(b, args, keeps_first=position > 0)
        given = keyword_entries(args[position])
        if given is None:
            raise OutOfSight(f"options of {ref} that the source does not show")
        for name, _ in given:
            if name not in entry.parameters[position].names:
                raise Inexact(f"the option `{name}` of {ref}")
        if not given and position == len(args) - 1 and library.find(*ref[:2], position):
            args.pop()
    return library_call(ref.module, ref.name, *args)


def _sighted(b: Builder, args: Sequence[ir.Expr], *, keeps_first: bool) -> list[ir.Expr]:
    first = [args[0] if keeps_first else b.sighted(args[0])]
    start = len(b.out)
    others = [b.sighted(arg) for arg in args[1:]]
    b.settle(first, start)
    return [*first, *others]


def _each(
    outside: Outside,
    b: Builder,
    compiler: _Compiler,
    call: t.Call,
    args: list[ir.Expr],
    to: Destination,
) -> ir.Expr | None:
    """The call for each alternative of its queries."""
    if not args or call.name not in compiler.NAMES:
        raise Inexact(f"a call of {call.name}/{len(args)}")
    takes_source = compiler is reads or call.name == "insert_all"
    args = _sighted(b, args, keeps_first=not takes_source)
    host = _Host(b)
    if not any(map(sight.holds_query, args)):
        return compiler.call(host, outside.tables, call.name, args)
    *others, last = (
        choices.Alternative(when, compiler.call(host, outside.tables, call.name, picked))
        for when, picked in choices.combinations(args)
    )
    nil_checks.drop_last(b, host.checked)
    if not others:
        return last.value
    otherwise = _finished(b, last.value, to)
    for one in reversed(others):
        otherwise = (ir.If(one.test, _finished(b, one.value, to), otherwise),)
    b.emit(*otherwise)
    return None


def _finished(b: Builder, value: ir.Expr, to: Destination) -> ir.Block:
    inner = b.nested()
    inner.finish(value, to)
    return tuple(inner.out)
