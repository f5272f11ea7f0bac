"""`<<...>>`, as far as it deals in whole bytes."""

from __future__ import annotations

from oban2ojs import ir
from oban2ojs.lower.builder import Builder
from oban2ojs.lower.nodes import Untranslatable, string
from oban2ojs.lower.strings import constant_text
from oban2ojs.model import terms as t

_FLAGS = frozenset({"binary", "bytes", "integer", "utf8", "signed", "unsigned", "big", "little"})
_UNSUPPORTED = "a bitstring segment that is not a fixed number of whole bytes"


def lower(b: Builder, term: t.Bitstring) -> ir.Expr:
    parts = segments(b, term)
    if not parts:
        return ir.Literal("")
    values = b.values(value for value, _ in parts)
    return ir.BinaryOf(tuple(zip(values, (layout for _, layout in parts), strict=True)))


def segments(b: Builder, term: t.Bitstring) -> list[tuple[t.Term, ir.Segment]]:
    """Each part's value or pattern, with its layout."""
    found: list[tuple[t.Term, ir.Segment]] = []
    for part in term.segments:
        value, options = part, None
        if isinstance(part, t.Binary) and part.operator == "::":
            value, options = part.left, part.right
        flags, bits = _options(b, options)
        plain = bits is None and flags <= {"binary", "bytes", "utf8"}
        if isinstance(value, t.Bitstring) and plain and "utf8" not in flags:
            found += segments(b, value)
        elif isinstance(value, t.String) and plain:
            found.append((value, ir.Segment("binary", _byte_size(value))))
        else:
            found.append((value, _layout(flags, bits)))
    return found


def variable_size(part: t.Term) -> tuple[t.Term, t.Var] | None:
    """The two variables of `value::binary-size(size)`."""
    match part:
        case t.Binary(
            "::",
            value,
            t.Binary("-", t.Var("binary" | "bytes"), t.Call(None, "size", (size,))),
        ):
            size = size.operand if isinstance(size, t.Unary) and size.operator == "^" else size
            return (value, size) if isinstance(size, t.Var) else None
    return None


def _byte_size(text: t.String) -> int | None:
    if (constant := constant_text(text.parts)) is None:
        return None
    value = string(constant).value
    return len(value if isinstance(value, bytes) else constant.encode(errors="surrogateescape"))


def _options(b: Builder, options: t.Term | None) -> tuple[set[str], int | None]:
    match options:
        case None:
            return set(), None
        case t.Binary("-", left, right):
            (flags, size), (more, other) = _options(b, left), _options(b, right)
            return flags | more, other if size is None else size
        case t.Var(flag) | t.Call(None, flag, ()) if flag in _FLAGS:
            return {flag}, None
        case t.Call(None, "size", (size_term,)) | (t.Number() | t.Attribute() as size_term):
            if not isinstance(size_term, t.Var):
                folded = b.index.fold(size_term, b.scope)
                # Go takes the size as an int, which may have only 32 bits.
                if type(folded) is int and 0 <= folded < 2**31:
                    return set(), folded
    raise Untranslatable(_UNSUPPORTED)


def _layout(flags: set[str], size: int | None) -> ir.Segment:
    if flags & {"binary", "bytes"}:
        return ir.Segment("binary", size)
    if "utf8" in flags:
        return ir.Segment("utf8")
    bits = 8 if size is None else size
    if bits % 8 or not bits:
        raise Untranslatable(_UNSUPPORTED)
    return ir.Segment("integer", bits // 8, "signed" in flags, "little" in flags)
