"""What the application's code does to its own environment, with `put_env` and the like."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from oban2ojs.elixir import values as v
from oban2ojs.elixir.boot import Boot, When
from oban2ojs.elixir.callers import Callers
from oban2ojs.elixir.evaluate import Evaluator
from oban2ojs.elixir.settings import Settings
from oban2ojs.elixir.sites import Site, SiteFinder, argument, target_of
from oban2ojs.model import terms as t

_CALL = re.compile(rb"(?:put|put_all|delete|set|unset)_env\b")
_MODULES = ("Application", ":application")


class _Change(NamedTuple):
    app: v.Value
    key: v.Value
    value: v.Value
    site: Site


class ChangedSettings:
    def __init__(self, evaluator: Evaluator, settings: Settings) -> None:
        self._evaluator = evaluator
        self._index = evaluator.index
        self._settings = settings
        self._callers = Callers(evaluator)
        self._boot = Boot(evaluator, self._callers)
        self._changes: list[_Change] | None = None

    def value(self, app: str, key: str) -> tuple[v.Value, t.Term] | None:
        """What a job finds under a key that code changes, and the call that decides it.

        It is known only where every change is made as the application starts.
        """
        changes = [
            change
            for change in self._all()
            if v.equal(change.app, v.Atom(app)) is not False
            and v.equal(change.key, v.Atom(key)) is not False
        ]
        if not changes:
            return None
        last = changes[-1].site
        for change in changes:
            is_certain = v.is_known([*change[:3]]) and change.site.clause is last.clause
            if not is_certain or self._boot.when_called(change.site) is not When.AT_BOOT:
                return v.Runtime(change.site.term), change.site.term
        value = self._index.withholding.marked(changes[-1].value, (app, key), last.term)
        return value, last.term

    def keys(self, app: str) -> list[str] | None:
        """The application's keys that code changes. None if it computes one."""
        changes = (one for one in self._all() if v.equal(one.app, v.Atom(app)) is not False)
        keys = [key for change in changes for key in v.options(change.key)]
        names = [key.name for key in keys if isinstance(key, v.Atom)]
        return names if len(names) == len(keys) else None

    def _all(self) -> list[_Change]:
        if self._changes is None:
            self._changes = []  # A change may be made from what the key held before.
            self._changes = [change for site in self._sites for change in self._changes_at(site)]
        return self._changes

    @cached_property
    def _sites(self) -> list[Site]:
        index = self._index
        mentions = self._settings.production_files_with(b"_env")
        paths = (path for path in mentions if _CALL.search(index.files[path].data))
        finder = SiteFinder(self._evaluator, _CALL)
        return [
            site
            for path in paths
            for site in finder.in_file(path)
            if (target := target_of(self._evaluator, site)) and target[0] in _MODULES
            if _CALL.fullmatch(target[1].encode()) and self._boot.is_reached(site) is not False
        ]

    def _changes_at(self, site: Site) -> Iterator[_Change]:
        evaluator, term = self._evaluator, site.term
        _, name, arity = target_of(evaluator, site) or (None, "", 0)
        given = [argument(evaluator, site, place) for place in range(min(arity, 3))]
        if arity > 1 and not v.is_known(given[:2]):
            informed = self._callers.informed(site, name)
            given[:2] = (argument(evaluator, informed, place) for place in range(2))
        match name, given:
            case "put_env" | "set_env", [app, key, value]:
                yield _Change(app, key, value, site)
            case "delete_env" | "unset_env", [app, key, *_]:
                yield _Change(app, key, v.UNSET, site)
            case _, [applications, *_]:
                for app, keys in _pairs(applications, term):
                    yield from (_Change(app, *pair, site) for pair in _pairs(keys, term))


def _pairs(keywords: v.Value, term: t.Term) -> Iterator[tuple[v.Value, v.Value]]:
    for item in v.elements(keywords, term):
        match item:
            case tuple((key, value)):
                yield key, value
            case _:
                yield v.Runtime(term), v.Runtime(term)
