"""The modules of `ex` that a project uses."""

import re
from collections.abc import Iterable

from oban2ojs import resources

_FOLDER = "python/ex"
_FROM_OUTSIDE = re.compile(r"^ *from \.+ex(?:\.(\w+))? import (\([^)]*\)|.*)", re.MULTILINE)
_FROM_INSIDE = re.compile(r"^ *from \.(\w*) import (\([^)]*\)|.*)", re.MULTILINE)


def used_modules(importers: Iterable[str]) -> dict[str, str]:
    """The text, by file name, of the core and of every module that these sources reach."""
    available = resources.read_folder(_FOLDER, lambda path: path.endswith(".py"))
    pending = ["__init__.py", *(name for text in importers for name in _files(_FROM_OUTSIDE, text))]
    used = {}
    while pending:
        name = pending.pop()
        if name in available and name not in used:
            used[name] = available[name]
            pending += _files(_FROM_INSIDE, used[name])
    return dict(sorted(used.items()))


def _files(statement: re.Pattern[str], text: str) -> list[str]:
    """An imported name that is not a module simply has no file."""
    return [
        f"{name}.py"
        for module, names in statement.findall(text)
        for name in ([module] if module else re.findall(r"(?<!as )\b\w+", names))
    ]
