"""Elixir's literal values as Go expressions."""

import math
import re

from oban2ojs import ir
from oban2ojs.emit.go import literals
from oban2ojs.emit.go import syntax as go

# The 2-tuples that `ex` holds as structs, by tag: the type and its one field.
TAGGED = {
    "ok": ("ex.Ok", "Value"),
    "error": ("ex.Error", "Reason"),
    "cancel": ("ex.Cancel", "Reason"),
    "discard": ("ex.Discard", "Reason"),
    "snooze": ("ex.Snooze", "Period"),
}
_LONGEST_PIECE = 76
_LONGEST_SUM = 1_000
_INT_RANGE = range(-(2**63), 2**63)


def scalar(value: bool | int | float | str | bytes | None) -> go.Expr:
    match value:
        case None:
            return go.NIL
        case bool():
            return go.TRUE if value else go.FALSE
        case int() if value in _INT_RANGE:
            return go.Literal(str(value), go.INT)
        case int():
            return go.call("ex.BigInt", string(str(value)), pure=True)
        case float() if value == 0 and math.copysign(1, value) < 0:
            return go.call("ex.Negate", scalar(0.0), pure=True)  # Go has no constant for it
        case float():
            return go.Literal(repr(value), "float64")
        case bytes():
            return string(value.decode(errors="surrogateescape"))
    return string(value)


def string(text: str) -> go.Literal:
    return go.Literal(literals.string(text), go.STRING)


def _may_be_raw(text: str) -> bool:
    return "`" not in text and text.replace("\n", "").replace("\t", "").isprintable()


def verbatim(text: str) -> go.Literal:
    """One literal whose inside can be copied out as it stands, if a raw string can hold that."""
    return go.Literal(f"`{text}`", go.STRING) if _may_be_raw(text) else string(text)


def pieces(text: str) -> list[go.Expr]:
    """Strings that add up to the text, each short enough for a line if it has spaces."""
    if _may_be_raw(text) and text.strip().count("\n") >= 2:
        return [verbatim(text)]
    if len(text) <= _LONGEST_PIECE:
        return [string(text)]
    pattern = rf"[^\n]{{0,{_LONGEST_PIECE}}}(?:\n+|\Z)|[^\n]{{1,{_LONGEST_PIECE}}} |.[^\n ]*[ \n]?"
    return [string(piece) for piece in re.findall(pattern, text) if piece]


def concatenation(parts: list[go.Expr]) -> go.Expr:
    if len(parts) > _LONGEST_SUM:
        # In groups, so that the tree stays shallow enough to walk.
        starts = range(0, len(parts), _LONGEST_SUM)
        parts = [concatenation(parts[start : start + _LONGEST_SUM]) for start in starts]
    result, *rest = parts or [string("")]
    for part in rest:
        result = go.Binary("+", result, part, go.STRING)
    return result


def tagged(tag: str, payload: go.Expr) -> go.Expr:
    type, field = TAGGED[tag]
    return go.Composite(type, [payload], [go.Name(field)])


def tuple_of(items: list[go.Expr]) -> go.Expr:
    """`ex` holds a pair as a struct if its first element is one of the tags."""
    if len(items) != 2:
        return go.Composite("ex.Tuple", items)
    first, second = items
    for tag in TAGGED if isinstance(first, go.Name) else ():
        if isinstance(first, go.Name) and first.text == atom(tag).text:
            return tagged(tag, second)
    if first.type in (go.ANY, go.ATOM) and not go.is_constant(first):
        return go.call("ex.Pair", first, second, pure=True)
    return go.Composite("ex.Tuple", items)


def atom(name: str) -> go.Name:
    if name.startswith("Elixir."):
        text = f"ex.Module({literals.string(name.removeprefix('Elixir.'))})"
    elif atom_named(constant := literals.exported(name)) == name:
        text = f"atom.{constant}"
    else:
        text = f"ex.Atom({literals.string(name)})"
    return go.Name(text, go.ATOM, constant=True)


def atom_named(constant: str) -> str:
    """The atom that `atom.<constant>` stands for.

    The name alone tells, so the package can be written for any file that uses it, edited or not.
    """
    return "_".join(re.findall(r"[A-Z]+s?(?![a-z])[0-9]*|[A-Z][a-z0-9]*", constant)).lower()


def segment(layout: ir.Segment) -> go.Expr:
    if layout.size is None:
        return go.Name("ex.CodePoint" if layout.kind == "utf8" else "ex.AllBytes")
    kind = "Bytes" if layout.kind == "binary" else "Signed" if layout.signed else "Unsigned"
    return go.Name(f"ex.{kind}({layout.size})" + ".LittleEndian()" * layout.little_endian)
