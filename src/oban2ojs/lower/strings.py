"""Strings, charlists, interpolated atoms and sigils."""

from __future__ import annotations

import re

from oban2ojs import ir
from oban2ojs.lower.builder import Builder
from oban2ojs.lower.nodes import Untranslatable, library_call, string
from oban2ojs.model import terms as t

_MOMENTS = {"D": "Date", "T": "Time", "N": "NaiveDateTime"}
_WORDS = {"": t.String, "s": t.String, "c": t.Charlist}
# What String.split/1 splits on: Unicode's white space, less the no-break spaces.
_WORD = re.compile("[^\t-\r \x85\u1680\u2000-\u2006\u2008-\u200a\u2028\u2029\u205f\u3000]+")


def lower(b: Builder, term: t.String | t.Charlist | t.InterpolatedAtom | t.Sigil) -> ir.Expr:
    if (plain := desugar(term)) is not term:
        return b.value(plain)
    text = _text(b, term.parts)
    match term:
        case t.String():
            return text
        case t.Charlist():
            return library_call("String", "to_charlist", text)
        case t.InterpolatedAtom():
            return library_call("String", "to_atom", text)
        case t.Sigil("r" | "R", _, ""):
            return library_call("Regex", "compile!", text)
        case t.Sigil("r" | "R", _, flags):
            return library_call("Regex", "compile!", text, ir.Literal(flags))
        case t.Sigil(name) if name in _MOMENTS:
            return library_call(_MOMENTS[name], "from_iso8601!", text)
        case t.Sigil("U"):
            parsed = library_call("DateTime", "from_iso8601", text)
            return library_call("Kernel", "elem", parsed, ir.Literal(1))
        case t.Sigil("w", _, "" | "s"):
            return library_call("String", "split", text)
        case t.Sigil("w", _, "a" | "c" as kind):
            word = ir.Var("word")
            convert = library_call("String", "to_atom" if kind == "a" else "to_charlist", word)
            words = library_call("String", "split", text)
            return library_call("Enum", "map", words, ir.Closure((word,), (ir.Return(convert),)))
    raise Untranslatable(f"the sigil ~{term.name}")


def desugar(term: t.Term) -> t.Term:
    """The string or list that a sigil or charlist stands for, where the source decides it."""
    at = term.at
    match term:
        case t.Sigil("s" | "S", parts):
            return t.String(parts, at=at)
        case t.Sigil("c" | "C", parts):
            return desugar(t.Charlist(parts, at=at))
        case t.Charlist(parts) if (text := constant_text(parts)) is not None:
            return t.List(tuple(t.Number(ord(letter), at=at) for letter in text), at=at)
        case t.Sigil("w" | "W", parts, kind) if (text := constant_text(parts)) is not None:
            words = _WORD.findall(text)
            if kind == "a":
                return t.List(tuple(t.Atom(word, at=at) for word in words), at=at)
            if kind in _WORDS:
                return t.List(tuple(_WORDS[kind]((word,), at=at) for word in words), at=at)
    return term


def constant_text(parts: tuple[str | t.Term, ...]) -> str | None:
    texts = [part for part in parts if isinstance(part, str)]
    return "".join(texts) if len(texts) == len(parts) else None


def _text(b: Builder, parts: tuple[str | t.Term, ...]) -> ir.Expr:
    if (text := constant_text(parts)) is not None:
        return string(text)
    values = iter(b.values(part for part in parts if not isinstance(part, str)))
    pieces: list[str | ir.Expr] = []
    for part in parts:
        piece = string(part) if isinstance(part, str) else next(values)
        if isinstance(piece, ir.Literal) and isinstance(piece.value, bytes):
            raise Untranslatable("interpolation among bytes that are not UTF-8")
        pieces.append(_folded(piece))
    if all(isinstance(piece, str) for piece in pieces):
        return ir.Literal("".join(map(str, pieces)))
    return ir.Interpolation(tuple(pieces))


def _folded(piece: ir.Expr) -> str | ir.Expr:
    match piece:
        case ir.Literal(str(text)) | ir.Atom(text):
            return text
    return piece
