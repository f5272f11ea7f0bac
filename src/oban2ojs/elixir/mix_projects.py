"""Which configuration files each Mix project starts from, by convention and by its mix.exs."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from oban2ojs.elixir import values as v
from oban2ojs.elixir.catalog import Catalog
from oban2ojs.elixir.locations import ANY, PathEvaluator, from_root, spelled
from oban2ojs.elixir.modules import Function
from oban2ojs.elixir.scope import Scope
from oban2ojs.model import terms as t

RUNTIME_FILES = ("runtime.exs", "releases.exs")
DEFAULT = ""  # as a path: the file that Mix reads when mix.exs names none
_CONFIG_PATH = re.compile(rb"\bconfig_path\b")
_OF_A_RELEASE = re.compile(rb"runtime_config_path|config_providers")
_ENV = re.compile(rb"\benv:")
_ENVIRONMENTS_WITHOUT_RELEASES = ("dev", "test")


class Named(NamedTuple):
    """Something that is loaded as configuration."""

    path: str  # from the scanned folder, perhaps with unknown parts; or else a provider's name
    certain: bool = True
    term: t.Term | None = None  # where it is named


@dataclass
class MixProject:
    root: str
    folder: str  # of its configuration
    build: list[Named] = field(default_factory=list)  # what is read before compiling
    releases: list[list[Named]] = field(default_factory=list)  # what each reads as it boots


def find_projects(index: Catalog) -> list[MixProject]:
    """One for each configuration: an umbrella's applications share theirs."""
    projects = {one.root: one for one in _by_convention(index)}
    for path, file in sorted(index.files.items(), key=lambda pair: pair[0].count("/")):
        root, name = posixpath.split(path)
        if name == "mix.exs" and (b"config_path" in file.data or b"config_providers" in file.data):
            _MixFile(index, root, path).amend(projects)
    return sorted(projects.values(), key=lambda project: project.root)


def default_environments(index: Catalog) -> dict[v.Value, v.Value]:
    """By application, the `env` of its mix.exs, which holds where the configuration is silent."""
    return dict(
        _MixFile(index, posixpath.dirname(path), path).environment()
        for path, file in index.files.items()
        if posixpath.basename(path) == "mix.exs" and _ENV.search(file.data)
    )


def _by_convention(index: Catalog) -> Iterator[MixProject]:
    build_files = ("config.exs", f"{index.env}.exs")
    found = {
        folder
        for folder, name in map(posixpath.split, index.files)
        if name in (*build_files, *RUNTIME_FILES) and posixpath.basename(folder) in ("config", "")
    }
    # A release's own files are not a project of their own.
    inner = [
        posixpath.join(posixpath.dirname(one), sub) for one in found for sub in ("apps/", "rel/")
    ]
    for folder in sorted(found):
        if not folder.startswith(tuple(inner)):
            paths = [posixpath.join(folder, name) for name in build_files]
            # An environment's file counts by itself only where no config.exs would import it.
            build = [Named(path) for path in paths if path in index.files][:1]
            yield MixProject(posixpath.dirname(folder), folder, build)


class _MixFile(PathEvaluator):
    def __init__(self, index: Catalog, root: str, path: str) -> None:
        super().__init__(index)
        self.cwd = root
        self._data = index.files[path].data
        self._options: v.Value = []
        self._term = t.Term(at=t.Place(path, 0, 0, 1))
        self._application: Function | None = None
        for module in index.modules_in(path):
            if (function := module.function("project", 0)) and function.clauses:
                self._term = t.Term(at=function.clauses[0].at)
                self._options = self.run(function, [], self._term)
                self._application = module.function("application", 0)

    def environment(self) -> tuple[v.Value, v.Value]:
        name = v.lookup(self._options, v.Atom("app"), None, self._term)
        given = self.run(self._application, [], self._term) if self._application else []
        return name if v.is_key(name) else None, v.lookup(given, v.Atom("env"), [], self._term)

    def call(
        self, module: str | None, name: str, args: Sequence[v.Value], scope: Scope, term: t.Term
    ) -> v.Value:
        if module == "Application":  # Nothing is configured yet.
            return v.Runtime(term)
        return super().call(module, name, args, scope, term)

    def amend(self, projects: dict[str, MixProject]) -> None:
        usual = posixpath.join(self.cwd, "config")
        project = projects.get(self.cwd) or MixProject(self.cwd, usual)
        build = self._paths(self._options, "config_path") if _CONFIG_PATH.search(self._data) else []
        if named := [one for one in build if one.path != DEFAULT]:
            projects.pop(self.cwd, None)
            if shared := [one for one in projects.values() if _paths(one.build) == _paths(named)]:
                project = shared[0]
            else:
                otherwise = [one._replace(certain=False) for one in project.build if named != build]
                folder = posixpath.dirname(named[0].path)
                project = MixProject(
                    self.cwd, usual if ANY in folder else folder, otherwise + named
                )
                projects[self.cwd] = project
        if (
            _OF_A_RELEASE.search(self._data)
            and self.index.env not in _ENVIRONMENTS_WITHOUT_RELEASES
        ):
            project.releases += self._releases()
            projects[project.root] = project

    def _releases(self) -> Iterator[list[Named]]:
        releases = v.lookup(self._options, v.Atom("releases"), [], self._term)
        for item in v.elements(releases, self._term):
            for release in v.options(v.bare(item)):
                options = release[-1] if isinstance(release, tuple) and release else release
                if isinstance(options, v.Function):
                    options = options.call([])
                yield [*self._paths(options, "runtime_config_path"), *self._providers(options)]

    def _paths(self, options: v.Value, key: str) -> list[Named]:
        """Each path that the option may be."""
        if key.encode() not in self._data:
            return [Named(DEFAULT)]
        given = v.options(v.lookup(options, v.Atom(key), None, self._term))
        certain, term = len(given) == 1, self._pair(options, key)
        return [
            Named(DEFAULT, certain) if one is None else self._named(one, certain, term)
            for one in given
            if one is not False
        ]

    def _pair(self, options: v.Value, key: str) -> t.Term:
        pairs = map(v.bare, v.elements(options, self._term))
        placed = [pair for pair in pairs if isinstance(pair, v.PlacedTuple)]
        return next((pair.term for pair in placed if v.key_of(pair) == v.Atom(key)), self._term)

    def _named(self, path: v.Value, certain: bool, term: t.Term) -> Named:
        return Named(from_root(spelled(path), self.cwd), certain, term)

    def _providers(self, options: v.Value) -> Iterator[Named]:
        if b"config_providers" not in self._data:
            return
        listing = self._pair(options, "config_providers")
        for item in v.elements(v.lookup(options, v.Atom("config_providers"), [], listing), listing):
            for provider in v.options(v.bare(item)):
                term = provider.term if isinstance(provider, v.PlacedTuple) else listing
                match provider:
                    case (v.Atom("Elixir.Config.Reader"), given):
                        path = self._in_the_release(given, term)
                        yield self._named(path, provider is item, term)
                    case (v.Atom() as module, _):
                        yield Named(str(v.module_name(module)), term=term)
                    case _:
                        yield Named(ANY, term=term)

    def _in_the_release(self, path: v.Value, term: t.Term) -> v.Value:
        """The file that a reader is given. `rel/overlays` is copied to the release's root."""
        match path:
            case list():
                return self._in_the_release(v.lookup(path, v.Atom("path"), None, term), term)
            case (v.Atom("system"), variable, suffix):
                overlay = f"rel/overlays/{spelled(suffix).lstrip('/')}"
                if variable == "RELEASE_ROOT" and from_root(overlay, self.cwd) in self.index.files:
                    return overlay
                return f"${spelled(variable)}{spelled(suffix)}"
        return path


def _paths(files: list[Named]) -> list[str]:
    return [one.path for one in files]
