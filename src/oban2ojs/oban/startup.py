"""Evaluates the code that starts Oban, with what it has put into the application's environment."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from oban2ojs.elixir import values as v
from oban2ojs.elixir.boot import Boot
from oban2ojs.elixir.callers import Callers, enclosing
from oban2ojs.elixir.evaluate import Evaluator
from oban2ojs.elixir.index import Index
from oban2ojs.elixir.modules import Function
from oban2ojs.elixir.scope import Scope
from oban2ojs.elixir.sites import Site, SiteFinder, target_of
from oban2ojs.elixir.words import word_pattern
from oban2ojs.model import terms as t

_PUT = re.compile(rb"put_env")


class StartupEvaluator(Evaluator):
    """Remembers the files whose code it has followed."""

    index: Index

    def __init__(self, index: Index) -> None:
        super().__init__(index)
        self.followed: set[str] = set()
        self.start: Site | None = None  # where Oban is started, while its options are read
        self._callers = Callers(self)
        self._boot = Boot(index.evaluator, self._callers)
        self._before_put: dict[tuple[str, str], v.Value] = {}
        self._puts: dict[tuple[str, str], list[tuple[Site, t.Term]]] = {}

    def run(
        self, function: Function, args: list[v.Value], term: t.Term, caller: Scope | None = None
    ) -> v.Value:
        self.followed |= {clause.at.file for clause in function.clauses}
        return super().run(function, args, term, caller)

    def worth_entering(self, module: str, args: object, scope: Scope) -> bool:
        return True

    def call(
        self, module: str | None, name: str, args: Sequence[v.Value], scope: Scope, term: t.Term
    ) -> v.Value:
        if (module, name) == ("AshOban", "config") and len(args) > 1:
            return args[1]  # It only adds schedules, which are reported where they are declared.
        return super().call(module, name, args, scope, term)

    def setting(self, app: str, key: str, default: v.Value, term: t.Term, early: bool) -> v.Value:
        if (app, key) in self._before_put:
            return self._before_put[app, key]
        value = self.index.settings.get(
            app, key, default, term, compile_time=early, as_written=True
        )
        for site, given in () if early else self._puts_of(app, key):
            order = self._order(site)
            if order == "after" or self._boot.is_reached(site) is False:
                continue
            self._before_put[app, key] = value
            # The site's variables are bound afresh, since they may read the key that it sets.
            put = self.value(given, self._callers.informed(site, "put_env").scope)
            del self._before_put[app, key]
            self.followed.add(site.term.at.file)
            doubt = t.Words("whether Application.put_env runs before Oban starts", at=site.term.at)
            value = put if order == "before" else v.either([put, value], doubt)
        return value

    @cached_property
    def _files_that_put(self) -> list[str]:
        return self.index.settings.production_files_with(b"put_env")

    def _puts_of(self, app: str, key: str) -> list[tuple[Site, t.Term]]:
        if (app, key) not in self._puts:
            self._puts[app, key] = []  # while the calls' arguments are worked out
            self._puts[app, key] = list(self._find_puts(app, key))
        return self._puts[app, key]

    def _find_puts(self, app: str, key: str) -> Iterator[tuple[Site, t.Term]]:
        word = word_pattern(key.rpartition(".")[2])
        for path in self._files_that_put:
            if not word.search(self.index.files[path].data):
                continue
            for site in SiteFinder(self, _PUT).in_file(path):
                target = target_of(self, site)
                if target and target[:2] == ("Application", "put_env"):
                    args = site.term.args if isinstance(site.term, t.Call) else ()
                    if args[2:] and self.values(args[:2], site.scope) == [v.Atom(app), v.Atom(key)]:
                        yield site, args[2]

    def _order(self, site: Site, nested: bool = False) -> str | None:
        """Whether a call is sure to come "before" or "after" Oban's options are read."""
        start, function = self.start, enclosing(site)
        if start is None or function is None:
            return None
        if site.clause is start.clause:
            if site.term.at.start > start.term.at.start:
                return "after"
            return "before" if self._boot.is_reached(site) else None
        if nested or not self._boot.is_reached(site):
            return None
        orders = {self._order(call, nested=True) for call in self._callers.of(function)}
        return "before" if "before" in orders else None
