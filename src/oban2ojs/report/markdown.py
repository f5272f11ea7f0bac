"""Markdown in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence

from oban2ojs.report.words import printable, split_code

_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
# An underscore inside a word means nothing, and names are full of them.
_MARKUP = re.compile(r"[\\`*\[\]<>&|~$#]|(?<![a-zA-Z0-9])_|_(?![a-zA-Z0-9])")
# Renderers disagree about these inside a code span, above all in a table.
_RISKY_IN_CODE = re.compile(r"[`|]|<[a-zA-Z/!]")


def text(value: str) -> str:
    return _MARKUP.sub(lambda mark: _ENTITIES.get(mark[0], f"\\{mark[0]}"), printable(value))


def code(value: str) -> str:
    if _RISKY_IN_CODE.search(value) or not value.strip():
        return f"<code>{text(value)}</code>"
    return f"`{printable(value)}`"


def prose(message: str) -> str:
    """A message whose only markup is code in backticks."""
    return "".join(code(part) if is_code else text(part) for part, is_code in split_code(message))


def fenced(source: str, language: str) -> str:
    longest = max(map(len, re.findall("`+", source)), default=0)
    fence = "`" * max(3, longest + 1)
    return f"{fence}{language}\n{source}\n{fence}"


def table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells are Markdown already."""
    lines = (heading, ["---"] * len(heading), *rows)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
