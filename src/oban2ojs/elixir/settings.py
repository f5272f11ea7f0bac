"""The application's configuration, merged as Mix merges it for one environment."""

from __future__ import annotations

import fnmatch
import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from oban2ojs.elixir import macros
from oban2ojs.elixir import values as v
from oban2ojs.elixir.evaluate import Evaluator
from oban2ojs.elixir.scope import Bound, Scope
from oban2ojs.elixir.walk import keywords
from oban2ojs.model import terms as t

if TYPE_CHECKING:
    from oban2ojs.elixir.index import Index

_RUNTIME_FILES = ("runtime.exs", "releases.exs")
_CONFIG_MODULES = ("Config", "Mix.Config", "Mix")
_MAY_CONFIGURE = re.compile(rb"[Cc]onfig|use ")
_UNSET = v.Atom("not configured")


class Assignment(NamedTuple):
    """What one `config` call gives one key."""

    app: str
    key: str
    value: Bound
    call: t.Term
    condition: t.Term | None  # a run-time test that the call depends on


class Settings:
    def __init__(self, index: Index, env: str) -> None:
        self._index = index
        self._env = env
        self._scripts: dict[bool, _Script] = {}

    @cached_property
    def folders(self) -> list[str]:
        """The configuration folders: an umbrella's own, or one for each Mix project."""
        entry_points = ("config.exs", f"{self._env}.exs", *_RUNTIME_FILES)
        found = sorted(
            {
                folder
                for folder, name in map(posixpath.split, self._index.files)
                if name in entry_points and posixpath.basename(folder) in ("config", "")
            }
        )
        umbrellas = tuple(posixpath.join(posixpath.dirname(folder), "apps/") for folder in found)
        return [folder for folder in found if not folder.startswith(umbrellas)]

    @cached_property
    def files(self) -> list[str]:
        """The files in those folders, for every environment."""
        inside = tuple(posixpath.join(folder, "") for folder in self.folders)
        return [
            path for path in self._index.files if path.startswith(inside) and path.endswith(".exs")
        ]

    def project_of(self, path: str) -> str:
        """The folder of the project whose configuration applies to a file."""
        roots = [posixpath.dirname(folder) for folder in self.folders]
        around = [root for root in roots if path.startswith(posixpath.join(root, ""))]
        return max(around or roots[:1], key=len, default="")

    def _script(self, runtime: bool) -> _Script:
        if runtime not in self._scripts:
            # Stored before it runs, since a script may read what is configured so far.
            script = self._scripts[runtime] = _Script(self._index, self._env)
            for folder in self.folders:
                names = _RUNTIME_FILES if runtime else ("config.exs", f"{self._env}.exs")
                paths = [posixpath.join(folder, name) for name in names]
                # An environment's file counts by itself only where no config.exs would import it.
                for path in [path for path in paths if path in self._index.files][:1]:
                    script.run_file(path)
        return self._scripts[runtime]

    def assignments(self) -> list[Assignment]:
        """Every key that is set, in the order of merging."""
        return [*self._script(False).assignments, *self._script(True).assignments]

    def value_of(self, assignment: Assignment) -> v.Value:
        return self._script(False).result(assignment.value)

    def get(
        self, app: str, key: str, default: v.Value, term: t.Term, *, compile_time: bool = False
    ) -> v.Value:
        """What `Application.get_env` gives; unknown when the configuration is not in sight."""
        if not self.folders:
            return v.Runtime(term)
        merged: v.Value = _UNSET
        for runtime in (False,) if compile_time else (False, True):
            script = self._script(runtime)
            if script.unread:
                merged = v.Runtime(term)
            for assignment in list(script.by_key[app, key]):
                updated = merge(merged, self.value_of(assignment), assignment.call)
                condition = assignment.condition
                merged = v.either([updated, merged], condition) if condition else updated
        return v.each(merged, lambda value: default if value is _UNSET else value)


def merge(old: v.Value, new: v.Value, term: t.Term) -> v.Value:
    """Keyword lists merge at every depth; any other value replaces the old one."""
    if isinstance(new, v.Choice):
        return v.each(new, lambda option: merge(old, option, term))
    if isinstance(old, v.Choice):
        return v.each(old, lambda option: merge(option, new, term))
    if isinstance(new, v.Runtime) and old and _is_keyword(old):
        new = v.elements(new, term)
    if isinstance(old, v.Runtime) and _is_keyword(new):
        old = v.elements(old, term)
    if not isinstance(old, list) or not isinstance(new, list):
        return new
    if not _is_keyword(old) or not _is_keyword(new):
        return new
    earlier = {v.key_of(item): item for item in reversed(old) if not isinstance(item, v.Some)}
    merged = [_merge_pair(earlier.get(v.key_of(item)), item, term) for item in new]
    replaced = {v.key_of(item) for item in new if not isinstance(item, v.Some)}
    kept = [item for item in old if v.key_of(item) not in replaced]
    return kept + merged if v.is_exact(kept + merged) else merged + kept


def _merge_pair(old: v.Value, new: v.Value, term: t.Term) -> v.Value:
    if isinstance(new, v.Some):
        return v.Some(_merge_pair(old, new.item, term), new.condition)
    if not isinstance(old, tuple) or not isinstance(new, tuple):
        return new
    pair = v.PlacedTuple((new[0], merge(old[1], new[1], term)))
    pair.term = new.term if isinstance(new, v.PlacedTuple) else term
    return pair


def _is_keyword(value: v.Value) -> bool:
    return isinstance(value, list) and all(
        isinstance(v.key_of(item), v.Atom) or (isinstance(item, v.Some) and _is_unknown(item.item))
        for item in value
    )


def _is_unknown(value: v.Value) -> bool:
    return isinstance(value, v.Runtime)


class _Script(Evaluator):
    """Runs configuration files, noting each `config` call without evaluating what it sets."""

    def __init__(self, index: Index, env: str) -> None:
        super().__init__(index)
        self.assignments: list[Assignment] = []
        self.by_key: dict[tuple[str, str], list[Assignment]] = defaultdict(list)
        self.unread = False  # a file that it needs does not parse
        self._env = v.Atom(env)
        self._conditions: list[t.Term] = []
        self._open_files: list[str] = []
        self._results: dict[Bound, v.Value] = {}

    def run_file(self, path: str) -> None:
        parsed = self.index.parsed(path)
        self.unread |= parsed is None
        if parsed is not None and path not in self._open_files:
            self._open_files.append(path)
            self.value(parsed.body, Scope())
            self._open_files.pop()

    def result(self, bound: Bound) -> v.Value:
        if bound not in self._results:
            self._results[bound] = v.Runtime(bound.term)  # while it reads its own key
            self._results[bound] = self.value(*bound)
        return self._results[bound]

    def _configures(self, term: t.Term) -> bool:
        return bool(self._open_files) and self.index.search(term.at, _MAY_CONFIGURE) is not None

    def at_compile_time(self, scope: Scope) -> bool:
        """`runtime.exs` too sees only what the other files have configured."""
        return True

    def sequence(self, body: Sequence[t.Term], scope: Scope) -> v.Value:
        for statement in body[:-1]:
            if not isinstance(statement, t.Binary) and self._configures(statement):
                self.value(statement, scope)
            scope = self.after(statement, scope)
        return self.value(body[-1], scope) if body else None

    def branch(self, branches: list[Bound], condition: t.Term) -> v.Value:
        if len(branches) < 2:
            return super().branch(branches, condition)
        self._conditions.append(condition)
        result = super().branch(branches, condition)
        self._conditions.pop()
        return result

    def value(self, term: t.Term, scope: Scope) -> v.Value:
        if not isinstance(term, t.Call):
            return super().value(term, scope)
        if code := self._expansion(term, scope):
            return self.repeating(term, lambda: self.value(code, scope))
        if term.receiver is not None and scope.resolve(term.receiver) not in _CONFIG_MODULES:
            return super().value(term, scope)
        match term.name, term.args:
            case "config_env" | "env", ():
                return self._env
            case "config", (app, key, value):
                self._assign(self.value(app, scope), self.value(key, scope), value, term, scope)
            case "config", (app, pairs):
                self._assign_each(self.value(app, scope), pairs, term, scope)
            case "import_config", (name,):
                self._import(name, scope)
            case _:
                return super().value(term, scope)
        return None

    def _expansion(self, call: t.Call, scope: Scope) -> t.Term | None:
        """The code behind a call to one of the application's own macros."""
        if call.name == "use" and call.args:
            macro = self.index.macro(scope.resolve(call.args[0]), "__using__", 1)
        else:
            macro = self.index.macro_called(call, scope) if call.name != "config" else None
        if macro is None:
            return None
        args = macros.use_arguments(call) if call.name == "use" else macros.arguments(call)
        return macros.expansion(self.index.evaluator.run(macro, args, call, caller=scope), call)

    def _assign_each(self, app: v.Value, pairs: t.Term, call: t.Term, scope: Scope) -> None:
        if (written := keywords(pairs)) is None:
            keys = [v.key_of(item) for item in v.elements(self.value(pairs, scope), pairs)]
            written = {
                key.name: t.Access(pairs, t.Atom(key.name, at=pairs.at), at=pairs.at)
                for key in keys
                if isinstance(key, v.Atom)
            }
        for name, value in written.items():
            self._assign(app, v.Atom(name), value, call, scope)

    def _assign(
        self, app: v.Value, key: v.Value, value: t.Term, call: t.Term, scope: Scope
    ) -> None:
        if isinstance(app, v.Atom) and isinstance(key, v.Atom):
            condition = self._conditions[-1] if self._conditions else None
            assignment = Assignment(app.name, key.name, Bound(value, scope), call, condition)
            self.assignments.append(assignment)
            self.by_key[app.name, key.name].append(assignment)

    def _import(self, name: t.Term, scope: Scope) -> None:
        # Paths are relative to the importing file, so its folder may stand as `.` here.
        if isinstance(name, t.Call) and name.name == "expand" and name.args:
            name = name.args[0]
        written = self.value(name, scope.with_variables({"__DIR__": "."}))
        if isinstance(written, str):
            pattern = posixpath.normpath(posixpath.join(posixpath.dirname(name.at.file), written))
            paths = fnmatch.filter(self.index.files, pattern) if "*" in written else [pattern]
            for path in sorted(self.index.files.keys() & paths):
                self.run_file(path)
