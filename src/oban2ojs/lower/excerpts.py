"""Pieces of the source, to be shown in comments and stubs."""

from __future__ import annotations

import textwrap

from oban2ojs.elixir.index import Index
from oban2ojs.model import terms as t


def quote(index: Index, at: t.Place) -> str:
    """Source text, less the indentation of the line that it starts on."""
    line = _start_of_line(index, at).decode(errors="replace")
    return textwrap.dedent(line[: len(line) - len(line.lstrip())] + index.text(at))


def quote_from_line(index: Index, at: t.Place) -> str:
    """The same, with what stands before it on its line."""
    return quote(index, at._replace(start=at.start - len(_start_of_line(index, at).lstrip())))


def _start_of_line(index: Index, at: t.Place) -> bytes:
    data = index.files[at.file].data
    return data[data.rfind(b"\n", 0, at.start) + 1 : at.start]
