"""Runs configuration files, noting each `config` call without evaluating what it sets."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from oban2ojs.elixir import macros
from oban2ojs.elixir import values as v
from oban2ojs.elixir.catalog import Catalog
from oban2ojs.elixir.evaluate import Evaluator
from oban2ojs.elixir.locations import ANY, PathEvaluator, from_root, matching, spelled
from oban2ojs.elixir.merging import merge
from oban2ojs.elixir.mix_projects import RUNTIME_FILES, Named
from oban2ojs.elixir.parser import Unreadable
from oban2ojs.elixir.scope import Bound, Scope
from oban2ojs.elixir.walk import keywords
from oban2ojs.model import terms as t
from oban2ojs.model.limits import MAX_CONFIG_LOADS

_CONFIG_MODULES = ("Config", "Mix.Config", "Mix")
_MAY_CONFIGURE = re.compile(rb"[Cc]onfig|use |_file\b|put_all_env")
_CONFIGURES = re.compile(rb"(?<![\w:.])(?:import_)?config[ (]+[:\w\"]|(?:eval|require)_file\b")
_HOLDS_SETTINGS = re.compile(rb"\bconfig[ (]+:|put_all_env")
_NOT_FOR_DEPLOYING = frozenset({"dev", "test", "example", "sample", "template"})


@dataclass(slots=True, eq=False)
class Doubt(t.Words):
    """The condition that a file is loaded."""

    @staticmethod
    def of(path: str) -> Doubt:
        return Doubt(f"whether {path} is loaded", at=t.Place(path, 0, 0, 1))


class Assignment(NamedTuple):
    """What one `config` call gives one key."""

    app: str
    key: str
    value: Bound
    call: t.Term
    condition: t.Term | None  # a run-time test that the call depends on


class Unseen(NamedTuple):
    """Configuration that is loaded from outside the source, and may set anything."""

    name: str
    term: t.Term


def is_for_another_environment(path: str, env: str) -> bool:
    words = set(re.split(r"[\W_]+", path))
    return env not in words and not words.isdisjoint(_NOT_FOR_DEPLOYING | {"prod"})


class Script(PathEvaluator):
    def __init__(self, index: Catalog, runtime: bool) -> None:
        super().__init__(index)
        self.assignments: list[Assignment] = []
        self.by_key: dict[tuple[str, str], list[Assignment]] = defaultdict(list)
        self.unread = False  # a file that it needs does not parse
        self.loaded: dict[str, None] = {}
        self.doubtful: dict[str, t.Term] = {}  # files that may be loaded, at their first `config`
        self.unseen: dict[Unseen, int] = {}  # with how many assignments come before each
        self.asked: set[str] = set()  # the names that oban2ojs.toml could decide
        self._runtime = runtime
        self._macros = Evaluator(index)  # a macro returns code, and configures nothing itself
        self._conditions: list[t.Term] = []
        self._open_files: list[str] = []
        self._loads = 0
        self._results: dict[Bound, v.Value] = {}

    def load(self, named: Named) -> v.Value:
        """Runs the file, or each that it may be. The value is that of its last expression."""
        path, term = named.path, named.term
        # A wholly unknown name would match every script of the project.
        found = matching(self.index.files, path) if path.endswith(".exs") else []
        if ANY in path:
            found = [one for one in found if self._may_be_meant(one, path)]
        results = [self._load_file(one, named.certain and ANY not in path) for one in found]
        if term is None:
            return None
        if not found and "*" not in path:
            self._note_unseen(path, term)
        return results[0] if found == [path] else v.Runtime(term)

    def _may_be_meant(self, path: str, pattern: str) -> bool:
        """A name that is all unknown means one of the folder's files that have no other part."""
        folder, name = posixpath.split(path)
        if posixpath.basename(pattern) == f"{ANY}.exs" and (
            name in ("config.exs", *RUNTIME_FILES) or folder != posixpath.dirname(pattern)
        ):
            return False
        return path not in self.loaded and not is_for_another_environment(name, self.index.env)

    def _note_unseen(self, path: str, term: t.Term) -> None:
        name = f"{term.at.file}:{term.at.line}" if ANY in path else path
        self.asked.add(name)
        if self.index.supplied.config_files.get(name) is not False:
            self.unseen.setdefault(Unseen(name, term), len(self.assignments))

    def _load_file(self, path: str, certain: bool) -> v.Value:
        self.asked.add(path)
        chosen = self.index.supplied.config_files.get(path)
        if chosen is False:
            return v.NEVER
        outer, count = self._conditions, len(self.assignments)
        if chosen:
            self._conditions = []
        elif not certain:
            self._conditions = [*outer, Doubt.of(path)]
        result = self._run_file(path)
        if self._conditions and len(self.assignments) > count:
            call = self.assignments[count].call
            self.doubtful.setdefault(path, call)
        self._conditions = outer
        return result

    def _run_file(self, path: str) -> v.Value:
        self._loads += 1
        if self._loads == MAX_CONFIG_LOADS + 1:
            cause = (
                f"configuration files are loaded more than the limit of {MAX_CONFIG_LOADS} times"
            )
            self.index.failures[path] = Unreadable(1, cause)
        parsed = self.index.parsed(path) if self._loads <= MAX_CONFIG_LOADS else None
        self.unread |= parsed is None
        self.loaded[path] = None
        if parsed is None or path in self._open_files:
            return v.Runtime(t.Term(at=t.Place(path, 0, 0, 1)))
        self._open_files.append(path)
        result = self.value(parsed.body, Scope())
        self._open_files.pop()
        return result

    def result(self, bound: Bound) -> v.Value:
        if bound not in self._results:
            self._results[bound] = v.Runtime(bound.term)  # while it reads its own key
            self._results[bound] = self.value(*bound)
        return self._results[bound]

    def at_compile_time(self, scope: Scope) -> bool:
        """`runtime.exs` too sees only what the other files have configured."""
        return True

    def sequence(self, body: Sequence[t.Term], scope: Scope) -> v.Value:
        for statement in body[:-1]:
            # A binding waits until it is read, unless it has to run for what it configures.
            telling = _CONFIGURES if isinstance(statement, t.Binary) else _MAY_CONFIGURE
            if self._open_files and self.index.search(statement.at, telling):
                value = self.value(statement, scope)
                if isinstance(statement, t.Binary) and statement.operator == "=":
                    scope = self.bind(statement.left, _giving(value), scope)
                    continue
            scope = self.after(statement, scope)
        return self.value(body[-1], scope) if body else None

    @contextmanager
    def depending_on(self, condition: t.Term | None) -> Iterator[None]:
        outer = self._conditions
        # Findings quote a condition, so one that holds the settings themselves is only pointed at.
        if condition is not None and self.index.search(condition.at, _HOLDS_SETTINGS):
            at = condition.at
            condition = t.Words(f"the code at {at.file}:{at.line}", at=at)
        self._conditions = outer if condition is None else [*outer, condition]
        yield
        self._conditions = outer

    def value(self, term: t.Term, scope: Scope) -> v.Value:
        if not isinstance(term, t.Call):
            return super().value(term, scope)
        if code := self._expansion(term, scope):
            return self.repeating(term, lambda: self.value(code, scope))
        if term.receiver is not None and scope.resolve(term.receiver) not in _CONFIG_MODULES:
            return super().value(term, scope)
        match term.name, term.args:
            case "config_env" | "env", ():
                return v.Atom(self.index.env)
            case "config", (app, key, value):
                self._assign(self.value(app, scope), self.value(key, scope), value, term, scope)
            case "config", (app, pairs):
                self._assign_each(self.value(app, scope), pairs, term, scope)
            case "import_config", (name,):
                self._include(self.value(name, scope), posixpath.dirname(term.at.file), term)
            case _:
                return super().value(term, scope)
        return None

    def call(
        self, module: str | None, name: str, args: Sequence[v.Value], scope: Scope, term: t.Term
    ) -> v.Value:
        match module, name:
            case "Code", "eval_file" | "require_file" if args:
                folder = from_root(spelled(args[1]), self.cwd) if len(args) > 1 else self.cwd
                return self._include(args[0], folder, term), v.Runtime(term)
            case "Config.Reader", "read!" if args:
                return v.each(args[0], lambda path: self._read(path, term))
            case "Application", "put_all_env" if args:
                with self.depending_on(term):  # It replaces, where `config` merges.
                    for item in map(v.bare, v.elements(args[0], term)):
                        if isinstance(item, tuple) and len(item) == 2:
                            self._assign_pairs(item[0], item[1], term)
            case "File", "exists?" | "regular?" if args and not self._runtime:
                # The build is taken to see the files that this checkout has.
                path = from_root(spelled(args[0]), self.cwd)
                if path.endswith(".exs") and not re.search(rf"^[/~$]|^\.\./|{ANY}", path):
                    return path in self.index.files
        return super().call(module, name, args, scope, term)

    def _include(self, paths: v.Value, folder: str, term: t.Term) -> v.Value:
        def include(written: v.Value) -> v.Value:
            path = from_root(spelled(written), folder)
            own_file = posixpath.basename(path) == f"{self.index.env}.exs"
            if own_file and ANY not in path and path not in self.index.files:
                return v.Runtime(term)  # An environment need not have one.
            if self._open_files:
                return self.load(Named(path, not isinstance(paths, v.Choice), term))
            # Its value is wanted by a setting that is being worked out, so it configures nothing.
            return Script(self.index, self._runtime)._apart(path, self, term)

        # A variable that overrides a file outside the source is told of under that file's name.
        named = [one for one in v.options(paths) if not isinstance(one, v.Runtime)]
        if named and all(spelled(one).startswith("/") for one in named):
            return v.each(v.either(named, term), include)
        return v.each(paths, include)

    def _apart(self, path: str, parent: Script, term: t.Term) -> v.Value:
        """Runs a file in this script, for a `parent` that takes none of its assignments."""
        self.cwd, self._open_files = parent.cwd, list(parent._open_files)
        self._results, self._loads = parent._results, parent._loads
        result = self._run_file(path) if path in self.index.files else v.Runtime(term)
        parent._loads = self._loads
        parent.loaded |= self.loaded
        return result

    def _read(self, written: v.Value, term: t.Term) -> v.Value:
        """`Config.Reader.read!`: what a file configures, as a list for each application."""
        path = from_root(spelled(written), self.cwd)
        if path not in self.index.files:
            if self._open_files:
                self.load(Named(path, False, term))
            return v.Runtime(term)
        reader = Script(self.index, self._runtime)
        reader._apart(path, self, term)
        merged: v.Value = v.Runtime(term) if reader.unread or reader.unseen else []
        for one in reader.assignments:
            pairs = [(v.Atom(one.app), [(v.Atom(one.key), reader.result(one.value))])]
            updated = merge(merged, pairs, one.call)
            merged = v.either([updated, merged], one.condition) if one.condition else updated
        return merged

    def _expansion(self, call: t.Call, scope: Scope) -> t.Term | None:
        """The code behind a call to one of the application's own macros."""
        if call.name == "use" and call.args:
            macro = self.index.macro(scope.resolve(call.args[0]), "__using__", 1)
        else:
            macro = self.index.macro_called(call, scope) if call.name != "config" else None
        if macro is None:
            return None
        args = macros.use_arguments(call) if call.name == "use" else macros.arguments(call)
        return macros.expansion(self._macros.run(macro, args, call, caller=scope), call)

    def _assign_each(self, app: v.Value, pairs: t.Term, call: t.Term, scope: Scope) -> None:
        if (written := keywords(pairs)) is not None:
            for name, value in written.items():
                self._assign(app, v.Atom(name), value, call, scope)
        else:
            self._assign_pairs(app, self.value(pairs, scope), call)

    def _assign_pairs(self, app: v.Value, pairs: v.Value, call: t.Term) -> None:
        if isinstance(app, v.Runtime) and isinstance(pairs, v.Runtime) and self._open_files:
            self._note_unseen(ANY, call)
        for item in v.elements(pairs, call):
            if isinstance(pair := v.bare(item), tuple) and isinstance(v.key_of(pair), v.Atom):
                # The value is worked out already, and is remembered under a scope of its own.
                bound = Bound(call, Scope())
                self._results[bound] = pair[1]
                with self.depending_on(item.condition if isinstance(item, v.Some) else None):
                    self._assign(app, pair[0], call, call, bound.scope)

    def _assign(
        self, app: v.Value, key: v.Value, value: t.Term, call: t.Term, scope: Scope
    ) -> None:
        if isinstance(app, v.Atom) and isinstance(key, v.Atom) and self._open_files:
            condition = self._conditions[-1] if self._conditions else None
            assignment = Assignment(app.name, key.name, Bound(value, scope), call, condition)
            self.assignments.append(assignment)
            self.by_key[app.name, key.name].append(assignment)


def _giving(value: v.Value) -> Callable[[], v.Value]:
    return lambda: value
