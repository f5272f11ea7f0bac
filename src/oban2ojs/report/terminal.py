"""Colour and columns."""

import textwrap
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from oban2ojs.model.findings import Severity
from oban2ojs.report.words import printable, unwrapped

_COLOURS = {Severity.ERROR: "1;31", Severity.WARNING: "1;33", Severity.INFO: "1;36"}
_WIDTH = 100


@dataclass(frozen=True, slots=True)
class Style:
    colour: bool

    def bold(self, text: str) -> str:
        return self._paint("1", text)

    def dim(self, text: str) -> str:
        return self._paint("2", text)

    def severity(self, severity: Severity, text: str) -> str:
        return self._paint(_COLOURS[severity], text)

    def table(self, heading: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
        cells = [heading, *([printable(cell) for cell in row] for row in rows)]
        widths = [max(map(display_width, column)) for column in zip(*cells, strict=True)]
        lines = [
            "".join(
                f"  {cell}{' ' * (width - display_width(cell))}"
                for cell, width in zip(row, widths, strict=True)
            ).rstrip()
            for row in cells
        ]
        return [self.dim(lines[0]), *lines[1:]]

    def _paint(self, code: str, text: str) -> str:
        return f"\x1b[{code}m{text}\x1b[0m" if self.colour else text


def paragraph(text: str, indent: str = "") -> list[str]:
    return textwrap.wrap(
        unwrapped(text),
        _WIDTH,
        initial_indent=indent,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )


def display_width(text: str) -> int:
    if text.isascii():
        return len(text)
    visible = (letter for letter in text if not unicodedata.combining(letter))
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in visible)
