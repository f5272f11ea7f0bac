"""Who calls a function, and with what."""

import re
from collections import defaultdict
from functools import cache, partial

from oban2ojs.elixir import values as v
from oban2ojs.elixir.evaluate import Evaluator
from oban2ojs.elixir.modules import Function, FunctionClause, Module
from oban2ojs.elixir.sites import Site, SiteFinder, argument, target_of
from oban2ojs.elixir.words import word_pattern, words_of

# How many callers back an argument is followed.
_MAX_DEPTH = 4
# A module's last name part that is in more files than this, as `Worker` may be, says too little.
_COMMON = 50
_RENAMING = re.compile(rb"\n[ \t]*(?:import[ (].*|alias[ (].*,\s+as:|@\w+ [A-Z].*|.*to: [A-Z].*)")


def enclosing(site: Site) -> Function | None:
    clause = site.clause
    return site.module.function(clause.name, len(clause.params)) if clause else None


class Callers:
    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._index = evaluator.index
        self._calls: dict[tuple[str, str], dict[str | None, list[Site]]] = {}
        self._arguments: dict[tuple[Function, int], v.Value] = {}
        self._clauses_by_word = cache(self._list_words)
        self._depth = 0

    def of(self, function: Function, in_files_with: re.Pattern[bytes] | None = None) -> list[Site]:
        """The calls and references that name the function."""
        arities = range(function.arity - len(function.defaults), function.arity + 1)
        return [
            site
            for path in self._candidate_files(function)
            if in_files_with is None or in_files_with.search(self._index.files[path].data)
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
            short, name = (
                part.encode("utf-8", "surrogateescape") for part in (last, function.name)
            )
            paths |= {
                path
                for path in named - paths
                if _may_call(self._index.files[path].data, short, name)
            }
        return sorted(paths)

    def _calls_named(self, path: str, name: str) -> dict[str | None, list[Site]]:
        if (path, name) not in self._calls:
            by_module = self._calls[path, name] = defaultdict(list)
            finder = SiteFinder(self._evaluator, word_pattern(name))
            for module, clause in self._clauses_by_word(path).get(name.rstrip("?!").encode(), ()):
                for site in finder.in_clause(module, clause):
                    named = getattr(site.term, "name", None) == name
                    if named and (target := target_of(self._evaluator, site)):
                        by_module[target[0]].append(site)
        return self._calls[path, name]

    def _list_words(self, path: str) -> dict[bytes, list[tuple[Module, FunctionClause]]]:
        listing = defaultdict(list)
        for module in self._index.modules_in(path):
            for clause in module.clauses:
                file, start, end, _ = clause.at
                for word in words_of(self._index.files[file].data[start:end]):
                    listing[word].append((module, clause))
        return listing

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
        given = function.given_positions(target[2] if target else function.arity)
        if position not in given:
            return self._evaluator.value(*function.defaults[position])
        return argument(self._evaluator, self.informed(call, function.name), given.index(position))


def _may_call(data: bytes, module: bytes, name: bytes) -> bool:
    """Whether the text names the function with its module, or has another name for either."""
    if name not in data:
        return False
    if b"%b.%b" % (module, name) in data:
        return True
    return any(module in found[0] for found in _RENAMING.finditer(data))
