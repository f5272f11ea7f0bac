"""Which Repo calls the project can make itself: those that go plainly to Oban's PostgreSQL."""

from __future__ import annotations

import re
from functools import cached_property

from oban2ojs.elixir import values as v
from oban2ojs.elixir.index import Index
from oban2ojs.elixir.modules import Use
from oban2ojs.elixir.walk import keywords
from oban2ojs.lower.repos import Repos
from oban2ojs.model import terms as t
from oban2ojs.model.oban import Application

_POSTGRES = "Ecto.Adapters.Postgres"
_ADDRESS = ("url", "database", "hostname", "socket_dir", "username")
# These make a connection answer otherwise than one that is opened with its URL alone.
_SESSION = re.compile(rb"\b(after_connect|search_path|timezone|statement_timeout|role)\b\"?:")
_TIMEOUT = re.compile(rb"\b(timeout)(?::|,)")
_STARTED = re.compile(
    rb"[Rr]epo\w*\.(?:start_link|child_spec)\(\s*[^\s)]|Repo\w*,\s*\[?(?:name|url|database|hostname):"
)
_STARTS_ITSELF = re.compile(rb"(?<!def )\bstart_link\(")
_DYNAMIC = "get_dynamic_repo/0"


class Connections:
    def __init__(self, index: Index, app: Application, repos: Repos) -> None:
        self._index, self._app, self._repos = index, app, repos
        self._obstacles: dict[str, str | None] = {}

    def is_repo(self, module: str) -> bool:
        return self._use(module) is not None

    @cached_property
    def main(self) -> str | None:
        """The Repo whose database `DATABASE_URL` names: Oban's, where jobs are inserted."""
        named = {one.repo for one in self._app.instances if one.repo and self.is_repo(one.repo)}
        candidates = named or set(filter(self._is_postgres, self._repos.every_repo))
        return candidates.pop() if len(candidates) == 1 else None

    @cached_property
    def timeout_ms(self) -> int | None:
        """As `Program.repo_timeout_ms` has it."""
        return self._timeout(self.main) if self.main else None

    def _timeout(self, repo: str) -> int | None:
        given = self._setting(repo, "timeout")
        return 0 if given == v.Atom("infinity") else given if v.is_integer(given) else None

    def obstacle(self, repo: str, function: str) -> str | None:
        """What keeps this call in Elixir. It completes "It has ..."."""
        if repo not in self._obstacles:
            self._obstacles[repo] = self._obstacle(repo)
        hooks = self._repos.hooks(repo, function)
        # Whichever Repo that picks, `_obstacle` has found them all to share the database.
        names = (f"{one.repo}'s {name}" for one in hooks for name in one.names if name != _DYNAMIC)
        return self._obstacles[repo] or next(names, None)

    def _obstacle(self, repo: str) -> str | None:
        if repo in self._index.supplied.ports:
            return f"{repo}, which oban2ojs.toml lists under `port`"
        if not self._is_postgres(repo):
            return f"{repo}, which is not known to use PostgreSQL"
        if self.main is None or not self._shares_database(repo, self.main):
            return f"{repo}, which is not known to use Oban's database"
        if self._timeout(repo) != self.timeout_ms:
            return f"{repo}, whose `timeout` is not that of Oban's Repo"
        if self.timeout_ms is None and self._mention(repo, _TIMEOUT):
            return f"{repo}, whose `timeout` is not a constant"
        if setting := self._mention(repo, _SESSION):
            return f"{repo}, whose connections are set up with `{setting}`"
        if self._may_go_elsewhere(repo):
            return f"{repo}, which `put_dynamic_repo` may send to another database"
        return None

    def _use(self, name: str) -> Use | None:
        module = self._index.module(name)
        uses = module.uses if module else ()
        return next((use for use in uses if use.module == "Ecto.Repo"), None)

    def _option(self, repo: str, name: str) -> v.Value:
        use = self._use(repo)
        given = (keywords(use.options) or {}).get(name) if use and use.options else None
        return self._index.fold(given, use.scope) if use and given else None

    def _is_postgres(self, repo: str) -> bool:
        return v.module_name(self._option(repo, "adapter")) == _POSTGRES

    def _setting(self, repo: str, key: str) -> v.Value:
        application, use = self._option(repo, "otp_app"), self._use(repo)
        if not (isinstance(application, v.Atom) and use):
            return None
        at = t.Term(at=use.at)
        whole = self._index.setting(application.name, f"Elixir.{repo}", None, at, early=False)
        return v.lookup(whole, v.Atom(key), None, at)

    def _shares_database(self, one: str, other: str) -> bool:
        """A Repo that only sometimes has a port of its own goes through a pooler then."""
        ports = (set(map(self._words, v.options(self._setting(it, "port")))) for it in (one, other))
        return self._address(one) == self._address(other) and bool(set.intersection(*ports))

    def _address(self, repo: str) -> object:
        """Equal for two Repos whose configuration names their database in the same words."""
        module = self._index.module(repo)
        parts = (v.options(self._setting(repo, key)) for key in _ADDRESS)
        words = tuple(frozenset(map(self._words, part)) for part in parts)
        is_named = any(one != {None} for one in words)
        return words if is_named and module and not module.function("init", 2) else repo

    def _words(self, value: v.Value) -> object:
        if isinstance(value, v.Runtime):
            return " ".join(self._index.text(value.term).split()), None
        return None if value is None else repr(value)

    def _mention(self, repo: str, option: re.Pattern[bytes]) -> str | None:
        """The option's name, if the Repo's configuration or its module sets it."""
        index, key = self._index, f"Elixir.{repo}"
        module = index.module(repo)
        places = [one.call.at for one in index.settings.assignments() if one.key == key]
        found = (index.search(at, option) for at in (*places, *([module.at] if module else [])))
        return next((one[1].decode() for one in found if one), None)

    def _may_go_elsewhere(self, repo: str) -> bool:
        """A dynamic Repo is another module's pool, or one that the application starts itself."""
        index = self._index
        if self._option(repo, "default_dynamic_repo") is not None:
            return True
        paths = index.words.files_with("put_dynamic_repo")
        if not paths:
            return False
        every = self._repos.every_repo
        others = (one for one in every if self._is_postgres(one))
        if any(not self._shares_database(one, repo) for one in others):
            return True
        files = (index.files[path].data for path in index.words.files_with("start_link") | paths)
        repos = filter(None, map(index.module, every))
        return any(map(_STARTED.search, files)) or any(
            index.search(module.at, _STARTS_ITSELF) for module in repos
        )
