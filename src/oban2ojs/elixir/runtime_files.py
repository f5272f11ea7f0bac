"""The configuration files that are read as the application boots, and those that may be."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterator

from oban2ojs.elixir import values as v
from oban2ojs.elixir.catalog import Catalog
from oban2ojs.elixir.config_script import is_for_another_environment
from oban2ojs.elixir.locations import ANY, PathEvaluator, from_root, matching, spelled
from oban2ojs.elixir.mix_projects import DEFAULT, RUNTIME_FILES, MixProject, Named
from oban2ojs.elixir.sites import SiteFinder, is_tool
from oban2ojs.model import terms as t

_FOR_RUN_TIME = re.compile(r"(?<![a-z])(?:runtime|releases?)(?![a-z])")
_COMMENT = re.compile(rb"(?m)^[ \t]*#.*")
_READER = re.compile(rb"Reader\.read!")


def read_at_boot(index: Catalog, project: MixProject) -> Iterator[Named]:
    """What every release reads is certain. Which release runs is not in the source."""
    usual = [posixpath.join(project.folder, name) for name in RUNTIME_FILES]
    default = [path for path in usual if path in index.files][:1]
    lists = [
        [one._replace(path=path) for one in release for path in _or_default(one.path, default)]
        for release in project.releases or [[Named(DEFAULT)]]
    ]
    for path, named in {one.path: one for files in lists for one in files}.items():
        everywhere = all(any(one.path == path and one.certain for one in files) for files in lists)
        yield named._replace(certain=everywhere)


def _or_default(path: str, default: list[str]) -> list[str]:
    return default if path == DEFAULT else [path]


def unclaimed(index: Catalog, project: MixProject, loaded: list[str]) -> Iterator[Named]:
    """Runtime files that nothing in the source loads, so that a build step may."""
    places = (posixpath.join(project.folder, ""), posixpath.join(project.root, "rel/"))
    for path in sorted(index.files.keys() - set(loaded)):
        if not path.startswith(places) or not path.endswith(".exs"):
            continue
        name = posixpath.relpath(path, project.root or ".")
        if index.supplied.config_files.get(path) or (
            _FOR_RUN_TIME.search(name)
            and not is_for_another_environment(name, index.env)
            and not _is_passed_over(index, project, path, loaded)
        ):
            yield Named(path, certain=False)


def _is_passed_over(index: Catalog, project: MixProject, path: str, loaded: list[str]) -> bool:
    """Whether the source has chosen another file in its place."""
    folder, name = posixpath.split(path)
    if folder == project.folder and name in RUNTIME_FILES:
        return True
    env = re.compile(rf"(?<![a-z]){re.escape(index.env)}(?![a-z])(?!.*/)")
    for other in loaded:
        is_sibling = env.search(other) and matching([path], env.sub(ANY, other))
        if is_sibling and _FOR_RUN_TIME.search(posixpath.relpath(other, project.root or ".")):
            return True
    naming = [*loaded, posixpath.join(project.root, "mix.exs")]
    quoted = re.compile(rb'["/]%b"' % re.escape(name.encode("utf-8", "surrogateescape")))
    return any(
        quoted.search(_COMMENT.sub(b"", index.files[other].data))
        and b"File.cp" not in index.files[other].data  # A release step may copy it into place.
        for other in naming
        if other in index.files
    )


def read_by_code(index: Catalog, project_of: Callable[[str], str]) -> Iterator[Named]:
    """Files that the application reads and puts into its own environment."""
    evaluator = PathEvaluator(index)
    for path, file in index.files.items():
        if b"Reader.read!" in file.data and b"Application.put_" in file.data and not is_tool(path):
            evaluator.cwd = project_of(path)
            for site in SiteFinder(evaluator, _READER).in_file(path):
                match site.term:
                    case t.Call(reader, "read!", (name, *_)) if (
                        site.scope.resolve(reader) == "Config.Reader"
                    ):
                        for one in v.options(evaluator.value(name, site.scope)):
                            yield Named(from_root(spelled(one), evaluator.cwd), False, site.term)
