"""String literals and f-strings, cut into pieces that the formatter can put on lines."""

import re
from collections.abc import Sequence

from oban2ojs import ir
from oban2ojs.emit.python import layout, literals
from oban2ojs.emit.python import syntax as py
from oban2ojs.emit.python.syntax import Expr

# The formatter joins the pieces again where the whole string fits on its line.
_LONGEST_WHOLE = 76
_PIECE_WIDTH = 72
_LINES = re.compile(r"(?<=\n)")
_WORDS = re.compile(r"(?<= )")


def joined(parts: Sequence[str | Expr]) -> Expr:
    """One string from text, and from expressions that format as Elixir would print them."""
    operands: list[Expr] = []
    run: list[str | Expr] = []
    for part in parts:
        if isinstance(part, str) or fits_in_field(part):
            run.append(part)
        else:
            operands += [_string(run), part] if run else [part]
            run = []
    if run or not operands:
        operands.append(_string(run))
    if len(operands) == 1:
        return operands[0]
    return py.Sum(operands)


def fits_in_field(part: Expr) -> bool:
    """Before Python 3.12, an f-string's field cannot hold a backslash, `#` or its own quotes."""
    written = layout.text(part)
    return not any(piece in written for piece in ("'", "\\", "#", '"""'))


def _string(parts: list[str | Expr]) -> Expr:
    whole = _literal(parts)
    if len(whole) <= _LONGEST_WHOLE or whole.startswith("r"):
        return py.Literal(whole)
    lines = _split(parts, _LINES)
    # The lines of a heredoc stay as its author broke them.
    rows = lines if len(lines) > 1 else _wrapped(parts)
    return py.Strings(list(map(_literal, rows))) if len(rows) > 1 else py.Literal(whole)


def _split(parts: list[str | Expr], after: re.Pattern[str]) -> list[list[str | Expr]]:
    groups: list[list[str | Expr]] = [[]]
    for part in parts:
        first, *others = after.split(part) if isinstance(part, str) else [part]
        groups[-1].append(first)
        groups += ([piece] for piece in others)
    return [group for group in groups if group != [""]]


def _wrapped(line: list[str | Expr]) -> list[list[str | Expr]]:
    rows: list[list[str | Expr]] = []
    room = -1
    for word in _split(line, _WORDS):
        width = _width(word)
        if width > room:
            rows.append([])
            room = _PIECE_WIDTH
        rows[-1] += word
        room -= width
    return rows


def _width(parts: list[str | Expr]) -> int:
    return len(_literal(parts)) - len('""')


def _literal(parts: list[str | Expr]) -> str:
    if all(isinstance(part, str) for part in parts):
        text = "".join(map(str, parts))
        is_raw = "\\" in text and text.isprintable() and '"' not in text and text[-1] != "\\"
        return f'r"{text}"' if is_raw else literals.string(text)
    texts = (
        literals.escape(part).replace("{", "{{").replace("}", "}}")
        if isinstance(part, str)
        else "{" + _field(part) + "}"
        for part in parts
    )
    return f'f"{"".join(texts)}"'


def _field(part: Expr) -> str:
    match part:
        case py.Call(py.Name("repr"), [shown]) if not layout.text(shown).startswith("{"):
            return f"{_field(shown)}!r"
    return layout.text(part, layout.OR if isinstance(part, py.Logic) else layout.SUM).replace(
        '"', "'"
    )


def concatenated(value: ir.Expr) -> list[ir.Expr]:
    """The operands of `a <> b <> c`."""
    parts = []
    while isinstance(value, ir.Binary) and value.operator == "<>":
        parts.append(value.left)
        value = value.right
    return [*parts, value]


def pieces(texts: Sequence[ir.Expr]) -> list[str | ir.Expr]:
    """The parts of the one interpolation that would join these strings."""
    return [
        piece
        for text in texts
        for piece in (text.parts if isinstance(text, ir.Interpolation) else [text])
    ]
