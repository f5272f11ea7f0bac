"""The code that a Repo runs around its callers' queries, such as a tenant filter."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator
from functools import cached_property

from oban2ojs import ir
from oban2ojs.elixir.index import Index
from oban2ojs.elixir.modules import Function, Module
from oban2ojs.elixir.scope import Scope
from oban2ojs.elixir.walk import walk
from oban2ojs.lower.excerpts import quote
from oban2ojs.lower.unread_macros import unread_macros
from oban2ojs.model import terms as t

_QUERIES = frozenset({
    "aggregate", "all", "all_by", "delete_all", "exists?", "get", "get!", "get_by", "get_by!",
    "insert_all", "one", "one!", "paginate", "preload", "reload", "reload!", "stream", "update_all",
})  # fmt: skip
WRITES = frozenset(
    name + mark for name in ("delete", "insert", "insert_or_update", "update") for mark in ("", "!")
)
TRANSACTIONS = frozenset({"transact", "transaction"})
_SQL = frozenset({"checkout", "query", "query!", "query_many", "query_many!", "rollback"})
FUNCTIONS = _QUERIES | WRITES | TRANSACTIONS | _SQL
# What Ecto calls back, and from which of a Repo's functions. A transaction may run a Multi.
_CALLBACKS = {
    ("default_options", 1): FUNCTIONS - _SQL,
    ("prepare_query", 3): _QUERIES | TRANSACTIONS,
    ("prepare_transaction", 2): TRANSACTIONS,
    ("get_dynamic_repo", 0): FUNCTIONS,
}
_REPO_USES = ("Ecto.Repo", "AshPostgres.Repo", "AshSqlite.Repo")
# Ecto names each migration after the Repo, and an application may have thousands.
_REPO_FILE = re.compile(rb"(?:use|defmodule)[\s(]+[\w.]*Repo(?!\.Migrations\.)")
# What these dependencies override. Any other that is not read may override anything.
_OVERRIDES = {"AshPostgres.Repo": {"insert", "insert!", *TRANSACTIONS}, "ExAudit.Repo": WRITES}
# Names that an HTTP client or a store is as likely to have.
COMMON = WRITES | _SQL | {"all", "get", "get!", "one", "reload", "stream"}
REPO_WORD = re.compile(r"repo(?!rt)|replica|\bdb\b", re.IGNORECASE)
_MOST_HELPERS = 25


class Repos:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._hooks: dict[tuple[str, str], tuple[ir.RepoHook, ...]] = {}

    def hooks(self, module: str | None, function: str) -> tuple[ir.RepoHook, ...]:
        """What runs when a Repo's function is called. With no `module`, that of every Repo."""
        if module is None:
            every = self.every_repo if function in FUNCTIONS else ()
            return tuple(hook for name in every for hook in self.hooks(name, function))
        if (module, function) not in self._hooks:
            found = self._index.module(module)
            self._hooks[module, function] = ()  # A facade may lead back to itself.
            if found and is_repo(found):
                self._hooks[module, function] = tuple(dict.fromkeys(self._read(found, function)))
        return self._hooks[module, function]

    def hooks_of_dynamic(self, name: str, call: t.Term) -> tuple[ir.RepoHook, ...]:
        """For a call on a module that only the running application knows."""
        match call:
            case t.Call(t.Term() as receiver, _, args) if (
                name not in COMMON
                or REPO_WORD.search(self._index.text(receiver))
                or any(isinstance(arg, t.Alias) for arg in args[:1])
            ):
                return self.hooks(None, name)
        return ()

    def imported(self, scope: Scope, function: str) -> str | None:
        """The Repo with hooks that a local call goes to, though no source defines the function."""
        for module, only, _ in reversed(scope.imports) if function in FUNCTIONS else ():
            if only is None and self.hooks(module, function):
                return module
        return None

    @cached_property
    def every_repo(self) -> list[str]:
        index = self._index
        files = (file for file in index.files.values() if b"Repo" in file.data)
        paths = [file.path for file in files if _REPO_FILE.search(file.data)]
        modules = (module for path in sorted(paths) for module in index.modules_in(path))
        return [module.name for module in modules if module.live and _uses_ecto(module)]

    def _read(self, repo: Module, name: str) -> Iterator[ir.RepoHook]:
        own = [function for function in repo.functions.values() if function.name == name]
        calls = {call for function in self._reached(own) for call in self._calls(function)}
        used = {name} | {called for module, called, _ in calls if module == repo.name}
        behind = [
            hook
            for module, called, _ in sorted(calls)
            if module != repo.name and called in FUNCTIONS
            for hook in self.hooks(module, called)
        ]
        callbacks = [
            function
            for signature, callers in _CALLBACKS.items()
            if used & callers and (function := repo.functions.get(signature))
        ]
        overrides = [
            function
            for function in repo.functions.values()
            if function.name in used & FUNCTIONS and not self._only_delegates(function)
        ]
        unread = [
            one
            for one in unread_macros(self._index, repo)
            if one.call is None and used.intersection(_OVERRIDES.get(one.name, FUNCTIONS))
        ]
        if callbacks or overrides or unread:
            functions = list(dict.fromkeys([*callbacks, *overrides]))
            quotes = [f"# Not read: {one.what}\n{quote(self._index, one.at)}" for one in unread]
            quotes += self._quotes(repo, self._reached([*functions, *own]))
            names = [f"{one.name}/{one.arity}" for one in functions] + [one.what for one in unread]
            clauses = (clause for function in functions for clause in function.clauses)
            first = next((one.at for one in clauses), unread[0].at if unread else repo.at)
            source = "\n\n".join(dict.fromkeys(quotes))
            yield ir.RepoHook(repo.name, tuple(names), source, self._index.span(first))
        yield from behind

    def _only_delegates(self, function: Function) -> bool:
        return all(self._index.mentions(one.at, b"defdelegate") for one in function.clauses)

    def _reached(self, functions: list[Function]) -> list[Function]:
        """These and the application's functions that they call, the nearest first."""
        found, pending = dict.fromkeys(functions), deque(functions)
        while pending and len(found) < len(functions) + _MOST_HELPERS:
            caller = pending.popleft()
            called = [caller.overridden]
            for name, function, arity in self._calls(caller):
                module = self._index.module(name)
                called.append(module.function(function, arity) if module else None)
            new = [one for one in dict.fromkeys(called) if one and one not in found]
            found |= dict.fromkeys(new)
            pending += new
        return list(found)

    def _calls(self, function: Function) -> Iterator[ir.Ref]:
        for clause in function.clauses:
            for term in (term for block in clause.blocks.values() for term in walk(block)):
                if isinstance(term, t.Call | t.FunctionRef):
                    arity = len(term.args) if isinstance(term, t.Call) else term.arity
                    module = clause.scope.resolve(term.receiver)
                    if term.receiver is None:
                        module = self._index.callee(term.name, arity, clause.scope)
                    if module or term.receiver is None:
                        yield ir.Ref(module or function.module, term.name, arity)

    def _quotes(self, repo: Module, functions: list[Function]) -> Iterator[str]:
        index = self._index
        for clause in (clause for function in functions for clause in function.clauses):
            if clause.scope.module == repo.name and not repo.at.encloses(clause.at):
                # The clause came from a `use`, whose options may change what it does.
                yield from (quote(index, use.origin) for use in repo.uses if use.expanded)
            parts = (clause.guard, *clause.blocks.values())
            for term in (term for part in parts if part for term in walk(part)):
                if isinstance(term, t.Attribute) and term.name in clause.scope.attributes:
                    yield f"@{term.name} {index.text(clause.scope.attributes[term.name].term)}"
            home = "" if clause.scope.module == repo.name else f"# In {clause.scope.module}\n"
            yield home + quote(index, clause.at)


def _uses_ecto(module: Module) -> bool:
    return any(use.module in _REPO_USES for use in module.uses)


def is_repo(module: Module) -> bool:
    """The name alone counts too: a module may wrap a Repo, or `use` a dependency that does."""
    return _uses_ecto(module) or module.name.rpartition(".")[2] == "Repo"
