"""The paths by which mix.exs and the configuration name files."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from oban2ojs.elixir import values as v
from oban2ojs.elixir.catalog import Catalog
from oban2ojs.elixir.evaluate import Evaluator
from oban2ojs.elixir.literals import text
from oban2ojs.elixir.scope import Scope
from oban2ojs.model import terms as t

# Marks in a path: the folder that was scanned, and a part that only the application knows.
_ROOT = "\0"
ANY = "\1"
_NOT_RELATIVE = (ANY, "/", "~", "$")
_WILDCARDS = {"**/": "(?:.*/)?", "*": "[^/]*", ANY: ".*"}


@dataclass(frozen=True, slots=True)
class _Location(v.Runtime):
    """A path as far as it is known. As a setting it is unknown, since the root's name is."""

    path: str


def spelled(value: v.Value) -> str:
    if isinstance(value, _Location):
        return value.path
    return ANY if (written := text(value)) is None else written


def from_root(path: str, folder: str) -> str:
    """A path that is relative to `folder`, as the index would name it."""
    if not path.startswith((_ROOT, *_NOT_RELATIVE)):
        path = posixpath.join(folder, path)
    return posixpath.normpath(path.removeprefix(_ROOT))


def matching(paths: Iterable[str], pattern: str) -> list[str]:
    pieces = re.split(rf"(\*\*/|\*|{ANY})", pattern)
    regex = re.compile("".join(_WILDCARDS.get(piece) or re.escape(piece) for piece in pieces))
    return sorted(filter(regex.fullmatch, paths))


class PathEvaluator(Evaluator):
    """Also follows the paths of scripts, for code that runs in the project folder `cwd`."""

    def __init__(self, index: Catalog) -> None:
        super().__init__(index)
        self.cwd = ""

    def value(self, term: t.Term, scope: Scope) -> v.Value:
        if isinstance(term, t.Var) and term.name == "__DIR__":
            return _rooted(term, posixpath.dirname(term.at.file))
        found = super().value(term, scope)
        if isinstance(term, t.String) and isinstance(found, v.Runtime):
            parts = [one if isinstance(one, str) else self.value(one, scope) for one in term.parts]
            return _located(found, "".join(map(spelled, parts)))
        return found

    def call(
        self, module: str | None, name: str, args: Sequence[v.Value], scope: Scope, term: t.Term
    ) -> v.Value:
        found = super().call(module, name, args, scope, term)
        if not isinstance(found, v.Runtime) or module not in ("Kernel", "Path", "File"):
            return found
        match name, list(args) if module != "Kernel" or name == "<>" else []:
            case "<>", [left, right]:
                return _located(found, spelled(left) + spelled(right))
            case "join", [list(parts)] | [*parts] if parts:
                return _located(found, "/".join(spelled(part) for part in parts))
            case "expand" | "absname", [path, *base]:
                folder = from_root(spelled(base[0]), self.cwd) if base else self.cwd
                return _rooted(term, from_root(spelled(path), folder))
            case "cwd!", []:
                return _rooted(term, self.cwd)
            case "wildcard", [path] if spelled(path).endswith(".exs") and ANY not in spelled(path):
                paths = matching(self.index.files, from_root(spelled(path), self.cwd))
                return [_rooted(term, one) for one in paths] or [v.Some(found, term)]
        return found


def _rooted(term: t.Term, path: str) -> _Location:
    return _Location(term, path if path.startswith(_NOT_RELATIVE) else _ROOT + (path or "."))


def _located(unknown: v.Runtime, path: str) -> v.Runtime:
    is_path = path.startswith(_ROOT) or path.endswith(".exs")
    return _Location(unknown.term, path) if is_path and len(path) < 4096 else unknown
