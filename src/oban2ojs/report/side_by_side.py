"""Two texts in columns."""

import textwrap
from collections.abc import Sequence
from itertools import zip_longest

from oban2ojs.report.terminal import display_width
from oban2ojs.report.words import printable

_GUTTER = " | "
_NARROWEST = 20


def render(left: Sequence[str], right: Sequence[str], width: int) -> str:
    """The first line of each side is its title. Long lines wrap, so that nothing is hidden."""
    column = max((width - len(_GUTTER)) // 2, _NARROWEST)
    rule = "-" * column
    sides = [_wrapped([side[0], rule, *side[1:]], column) for side in (left, right)]
    rows = zip_longest(*sides, fillvalue="")
    lines = (
        f"{first}{' ' * (column - display_width(first))}{_GUTTER}{second}" for first, second in rows
    )
    return "\n".join(line.rstrip() for line in lines) + "\n\n"


def _wrapped(lines: Sequence[str], column: int) -> list[str]:
    plain = (printable(line.expandtabs(4)) for line in lines)
    wrapper = textwrap.TextWrapper(column, subsequent_indent="    ", break_on_hyphens=False)
    return [part for line in plain for part in wrapper.wrap(line) or [""]]
