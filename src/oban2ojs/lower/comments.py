"""Hands out the author's comments, each once, as lowering moves through a clause."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator
from itertools import takewhile

from oban2ojs import ir
from oban2ojs.elixir.index import Index
from oban2ojs.model import terms as t

_BLANK_LINE = re.compile(r"\n[ \t\r]*\n")
_FOR_ELIXIR_TOOLS = re.compile(r"(credo|sobelow_skip|coveralls|styler)\b")
# What may stand between a comment and the function that it describes.
_ANNOTATIONS = re.compile(r"\r?\n([ \t]*@(impl|spec|doc false)\b.*\n)*[ \t]*")
# The key that starts this line, or else the next that is not a comment.
_ENTRY = re.compile(rb'(?:\s*#.*\n)*\s*"?(?!(?:do|else):)([\w?!-]+)(?:"?: |" =>)')
_LOOK_BACK = 1500


class Comments:
    def __init__(self, index: Index, clause: t.Place) -> None:
        self._index = index
        self._clause = clause
        self._pending = deque(index.comments(clause.file, clause.start, clause.end))

    def before(self, term: t.Term) -> list[ir.Comment]:
        return self._until(term.at, term.at.start)

    def inside(self, term: t.Term) -> list[ir.Comment]:
        """The comments in `term` that are not placed yet, and one at the end of its last line."""
        found = self._taken(term.at, term.at.end)
        if self._pending and self._pending[0].trailing:
            start = self._pending[0].at.start
            if 0 <= start - term.at.end <= len(",  "):
                found += self._taken(term.at, start + 1)
        return _kept(list(_with_keys(self._index, term.at, found))) if found else []

    def around_pipe(self, call: t.Call) -> tuple[list[ir.Comment], list[ir.Comment]]:
        """If a stage starts a line: the comments on what is piped into it, and those on it."""
        piped = call.args[0]
        if not self._pending or call.at.line <= self._index.span(piped).end_line:
            return [], []
        earlier = self.inside(piped)
        own = takewhile(lambda one: one.at.line <= call.at.line, self._pending)
        return earlier, self._until(call.at, max((one.at.end for one in own), default=0))

    def skip(self, term: t.Term) -> None:
        """Drops the comments in a term that is quoted whole, since the quote shows them."""
        self._until(term.at, term.at.end)

    def split_off(self, term: t.Term) -> Comments:
        """Moves the comments in `term` to their own queue, for a term lowered out of order."""
        part = Comments(self._index, term.at)
        self._pending = deque(comment for comment in self._pending if comment not in part._pending)
        return part

    def blank_between(self, first: t.Term, second: t.Term) -> bool:
        return (
            self._clause.encloses(first.at)
            and self._clause.encloses(second.at)
            and bool(
                _BLANK_LINE.search(_text(self._index, first.at, first.at.end, second.at.start))
            )
        )

    def _until(self, place: t.Place, offset: int) -> list[ir.Comment]:
        return _kept(self._taken(place, offset))

    def _taken(self, place: t.Place, offset: int) -> list[t.Comment]:
        found = []
        while self._pending and self._pending[0].at.start < offset and self._clause.encloses(place):
            found.append(self._pending.popleft())
        return found


def _with_keys(index: Index, statement: t.Place, comments: list[t.Comment]) -> Iterator[t.Comment]:
    """A comment on an entry of a map or of options goes above the statement, with its key."""
    data, named = index.files[statement.file].data, 0
    for comment in comments:
        line = data.rfind(b"\n", 0, comment.at.start) + 1
        entry = _ENTRY.match(data, line) if line > statement.start else None
        if entry and entry.end() != named and not _FOR_ELIXIR_TOOLS.match(comment.text.lstrip()):
            named = entry.end()
            comment = comment._replace(text=f"{entry[1].decode()}: {comment.text.lstrip()}")
        yield comment


def of_attribute(index: Index, name: str, value: t.Place) -> str:
    """The comments above an attribute, inside its value and at its end."""
    data = index.files[value.file].data
    start = data.rfind(b"@" + name.encode(), max(0, value.start - _LOOK_BACK), value.start)
    if start < 0:
        return ""
    whole = value._replace(start=start)
    own = Comments(index, whole._replace(end=value.end + len(",  #"))).inside(t.Term(at=whole))
    return "\n".join(one.text for one in (*above(index, whole), *own))


def above(index: Index, clause: t.Place) -> list[ir.Comment]:
    """The comment lines directly above a clause of a function."""
    found: list[t.Comment] = []
    start = clause.start
    for comment in reversed(index.comments(clause.file, max(0, start - _LOOK_BACK), start)):
        gap = _text(index, clause, comment.at.end, start)
        if comment.trailing or not _ANNOTATIONS.fullmatch(gap):
            break
        found.insert(0, comment)
        start = comment.at.start
    return _kept(found)


def _kept(comments: list[t.Comment]) -> list[ir.Comment]:
    lines = (comment.text.removeprefix(" ").rstrip() for comment in comments)
    return [ir.Comment(line) for line in lines if line and not _FOR_ELIXIR_TOOLS.match(line)]


def _text(index: Index, place: t.Place, start: int, end: int) -> str:
    return index.text(t.Term(at=place._replace(start=start, end=end)))
