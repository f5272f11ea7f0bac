"""Who calls a function, and with what."""

import re
from collections import defaultdict
from functools import partial

from oban2ojs.elixir import values as v
from oban2ojs.elixir.evaluate import Evaluator
from oban2ojs.elixir.modules import Function
from oban2ojs.elixir.sites import Site, SiteFinder, argument, target_of
from oban2ojs.elixir.words import word_pattern

# How many callers back an argument is followed.
_MAX_DEPTH = 4
# A module's last name part that is in more files than this, as `Worker` may be, says too little.
_COMMON = 50


def enclosing(site: Site) -> Function | None:
    return site.clause and site.module.function(site.clause.name, len(site.clause.params))


class Callers:
    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._index = evaluator.index
        self._calls: dict[tuple[str, str], dict[str | None, list[Site]]] = {}
        self._arguments: dict[tuple[Function, int], v.Value] = {}
        self._depth = 0

    def of(self, function: Function) -> list[Site]:
        """The calls and references that name the function."""
        arities = range(function.arity - len(function.defaults), function.arity + 1)
        return [
            site
            for path in self._candidate_files(function)
            for site in self._calls_named(path, function.name).get(function.module, ())
            if (target := target_of(self._evaluator, site)) and target[2] in arities
        ]

    def _candidate_files(self, function: Function) -> list[str]:
        module = self._index.module(function.module)
        paths = {module.at.file} if module else set()
        if not function.is_private:
            *outer, last = function.module.split(".")
            named = self._index.words.files_with(last)
            if len(named) > _COMMON and outer:
                named &= self._index.words.files_with(outer[-1])
            paths |= {path for path in named if self._may_call(path, last, function.name)}
        return sorted(paths)

    def _may_call(self, path: str, module: str, name: str) -> bool:
        data = self._index.files[path].data
        call = f"{module}.{name}".encode("utf-8", "surrogateescape")
        if call in data:
            return True
        renamed = re.compile(
            rb"import[ (][\w.]*\b%b\b|%b,\s+as:|to: [\w.]*%b\b"
            % ((re.escape(module.encode()),) * 3)
        )
        return call.partition(b".")[2] in data and renamed.search(data) is not None

    def _calls_named(self, path: str, name: str) -> dict[str | None, list[Site]]:
        if (path, name) not in self._calls:
            by_module = self._calls[path, name] = defaultdict(list)
            for site in SiteFinder(self._evaluator, word_pattern(name)).in_file(path):
                if getattr(site.term, "name", None) == name and (
                    target := target_of(self._evaluator, site)
                ):
                    by_module[target[0]].append(site)
        return self._calls[path, name]

    def informed(self, site: Site, name: str) -> Site:
        """The same call to `name`, where each parameter is whatever the callers pass for it."""
        function = enclosing(site)
        if function is None or site.clause is None:
            return site
        finder = SiteFinder(self._evaluator, word_pattern(name))
        again = finder.in_clause(site.module, site.clause, partial(self._argument, function))
        return next((found for found in again if found.term is site.term), site)

    def _argument(self, function: Function, position: int) -> v.Value:
        if (function, position) not in self._arguments:
            parameter = function.clauses[0].params[position] if function.clauses else None
            if parameter is None:
                return v.NEVER
            if self._depth >= _MAX_DEPTH:
                return v.Runtime(parameter)
            self._arguments[function, position] = v.NEVER  # A recursive call adds nothing new.
            self._depth += 1
            passed = [self._passed(call, function, position) for call in self.of(function)]
            self._depth -= 1
            merged = v.either(passed, parameter)
            self._arguments[function, position] = (
                v.Runtime(parameter) if merged is v.NEVER else merged
            )
        return self._arguments[function, position]

    def _passed(self, call: Site, function: Function, position: int) -> v.Value:
        target = target_of(self._evaluator, call)
        defaulted = function.defaulted(target[2] if target else function.arity)
        if position in defaulted:
            return self._evaluator.value(*function.defaults[position])
        written = position - sum(earlier < position for earlier in defaulted)
        return argument(self._evaluator, self.informed(call, function.name), written)
