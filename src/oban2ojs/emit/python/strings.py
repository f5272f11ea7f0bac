"""String literals and f-strings, cut into pieces that the formatter can put on lines."""

import re
from collections.abc import Sequence

from oban2ojs.emit.python import literals
from oban2ojs.emit.python.syntax import STRINGS, SUM, UNARY, Code

# The formatter would join the pieces of a string that fits on a line.
_LONGEST_WHOLE = 100
_PIECE_WIDTH = 80
_WORDS = re.compile(r"[^ \n]*[ \n]|[^ \n]+")


def joined(parts: Sequence[str | Code]) -> Code:
    """One string from text, and from expressions that format as Elixir would print them."""
    operands: list[Code] = []
    run: list[str | Code] = []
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
    return Code(" + ".join(operand.at(UNARY) for operand in operands), SUM)


def fits_in_field(part: Code) -> bool:
    """Before Python 3.12, an f-string's field cannot hold a backslash, `#` or its own quotes."""
    return not any(character in part.text for character in "'\\#")


def _string(parts: list[str | Code]) -> Code:
    whole = _literal(parts)
    rows = _rows(parts) if len(whole) > _LONGEST_WHOLE else []
    return Code(" ".join(map(_literal, rows)), STRINGS) if len(rows) > 1 else Code(whole)


def _rows(parts: list[str | Code]) -> list[list[str | Code]]:
    """Breaks after each newline, and after a space when the row is full."""
    words: list[list[str | Code]] = [[]]
    for part in parts:
        for piece in _WORDS.findall(part) if isinstance(part, str) else [part]:
            words[-1].append(piece)
            if isinstance(piece, str) and piece[-1] in " \n":
                words.append([])
    rows: list[list[str | Code]] = []
    room = 0
    for word in filter(None, words):
        width = len(_literal(word)) - 2
        if width > room:
            rows.append([])
            room = _PIECE_WIDTH
        rows[-1] += word
        room = 0 if isinstance(word[-1], str) and word[-1].endswith("\n") else room - width
    return rows


def _literal(parts: list[str | Code]) -> str:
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


def _field(part: Code) -> str:
    return part.at(SUM).replace('"', "'")
