"""The application's configuration, merged as Mix merges it for one environment."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from functools import cached_property

from oban2ojs.elixir import values as v
from oban2ojs.elixir.catalog import Catalog
from oban2ojs.elixir.config_script import Assignment, Script, Unseen
from oban2ojs.elixir.merging import merge
from oban2ojs.elixir.mix_projects import MixProject, default_environments, find_projects
from oban2ojs.elixir.runtime_files import read_at_boot, read_by_code, unclaimed
from oban2ojs.elixir.sites import is_tool
from oban2ojs.model import terms as t


class Settings:
    def __init__(self, index: Catalog) -> None:
        self._index = index
        self._scripts: dict[bool, Script] = {}
        self._marked: dict[Assignment, tuple[v.Value, v.Value]] = {}  # as written, and as shown

    @cached_property
    def projects(self) -> list[MixProject]:
        return find_projects(self._index)

    @cached_property
    def folders(self) -> list[str]:
        """The configuration folders in sight: an umbrella's own, or one for each Mix project."""
        present = set(map(posixpath.dirname, self._index.files))
        return [project.folder for project in self.projects if project.folder in present]

    @cached_property
    def files(self) -> list[str]:
        """The files in those folders, for every environment, and any other that is loaded."""
        inside = tuple(posixpath.join(folder, "") for folder in self.folders)
        loaded = {path for script in self.scripts for path in script.loaded}
        return [
            path
            for path in self._index.files
            if path in loaded or (path.startswith(inside) and path.endswith(".exs"))
        ]

    def production_files_with(self, text: bytes) -> list[str]:
        """Scripts count only if they are loaded as configuration."""
        loaded = self.scripts[1].loaded
        return [
            path
            for path, file in self._index.files.items()
            if text in file.data and (path in loaded or not is_tool(path))
        ]

    def project_of(self, path: str) -> str:
        """The folder of the project whose configuration applies to a file."""
        roots = [project.root for project in self.projects]
        around = [root for root in roots if path.startswith(posixpath.join(root, ""))]
        return max(around or roots[:1], key=len, default="")

    @property
    def scripts(self) -> tuple[Script, Script]:
        """What is configured before compiling, and what as the application boots."""
        return self._script(False), self._script(True)

    def _script(self, runtime: bool) -> Script:
        index = self._index
        if runtime not in self._scripts:
            # Stored before it runs, since a script may read what is configured so far.
            script = self._scripts[runtime] = self._new_script(runtime)
            for project in self.projects:
                script.cwd = project.root
                for named in read_at_boot(index, project) if runtime else project.build:
                    script.load(named)
                if runtime:
                    loaded = [*self._script(False).loaded, *script.loaded]
                    for named in unclaimed(index, project, loaded):
                        script.load(named)
            for named in read_by_code(index, self.project_of) if runtime else ():
                script.load(named)
        return self._scripts[runtime]

    def _new_script(self, runtime: bool) -> Script:
        return Script(self._index, runtime)

    def assignments(self) -> list[Assignment]:
        """Every key that is set, in the order of merging."""
        return [one for script in self.scripts for one in script.assignments]

    def get(
        self,
        app: str,
        key: str,
        default: v.Value,
        term: t.Term,
        *,
        compile_time: bool = False,
        as_written: bool = False,
    ) -> v.Value:
        """What `Application.get_env` gives; unknown when the configuration is not in sight.

        `as_written` leaves out of account the files that are loaded from outside the source.
        """
        if not self.folders:
            return v.Runtime(term)
        merged: v.Value = v.UNSET
        for runtime in (False,) if compile_time else (False, True):
            script = self._script(runtime)
            if script.unread:
                merged = v.Runtime(term)
            for step in _steps(script, app, key):
                if isinstance(step, Unseen):
                    merged = merged if as_written else v.Runtime(term)
                    continue
                merged = self._after(merged, self._value_of(step, script), step)
        default = default if compile_time else self.declared(app, key, default, term)
        return v.each(merged, lambda value: default if value is v.UNSET else value)

    def declared(self, app: str, key: str, default: v.Value, term: t.Term) -> v.Value:
        """The value that the application's mix.exs gives a key."""
        value = v.lookup(self._declared.get(v.Atom(app)), v.Atom(key), v.UNSET, term)
        path = (app, key.removeprefix("Elixir."))
        return default if value is v.UNSET else self._index.withholding.marked(value, path, term)

    @cached_property
    def _declared(self) -> dict[v.Value, v.Value]:
        return default_environments(self._index)

    def _value_of(self, assignment: Assignment, script: Script) -> v.Value:
        value = script.result(assignment.value)
        if self._marked.get(assignment, (v.UNSET,))[0] is not value:
            path = (assignment.app, assignment.key.removeprefix("Elixir."))
            marked = self._index.withholding.marked(value, path, assignment.value.term)
            self._marked[assignment] = value, marked
        return self._marked[assignment][1]

    def _after(self, old: v.Value, new: v.Value, assignment: Assignment) -> v.Value:
        updated = merge(old, new, assignment.call)
        return v.either([updated, old], assignment.condition) if assignment.condition else updated


def _steps(script: Script, app: str, key: str) -> Iterator[Assignment | Unseen]:
    """What may set a key, in order. Of the unseen files only the last matters."""
    assignments = list(script.by_key[app, key])
    if not script.unseen:
        yield from assignments
        return
    last, position = list(script.unseen.items())[-1]
    later = [one for one in script.assignments[position:] if one[:2] == (app, key)]
    yield from assignments[: len(assignments) - len(later)]
    yield last
    yield from later
