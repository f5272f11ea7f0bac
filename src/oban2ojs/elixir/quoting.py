"""The text inside strings, charlists, quoted atoms, heredocs and sigils."""

import re
from typing import TypeGuard

_ESCAPE = re.compile(
    rb"\\(?:x\{([0-9a-fA-F]{1,6})\}|x([0-9a-fA-F]{1,2})|u\{([0-9a-fA-F]{1,6})\}|u([0-9a-fA-F]{4})|(.))",
    re.DOTALL,
)
_BACKSLASHED = re.compile(rb'\\("""|\'\'\'|.)', re.DOTALL)
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_NAMED = {
    b"0": b"\0",
    b"a": b"\a",
    b"b": b"\b",
    b"d": b"\x7f",
    b"e": b"\x1b",
    b"f": b"\f",
    b"n": b"\n",
    b"r": b"\r",
    b"s": b" ",
    b"t": b"\t",
    b"v": b"\v",
    b"\n": b"",
}


def decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def is_text(value: object) -> TypeGuard[str]:
    """Whether this is a string of valid UTF-8, and so can be written anywhere."""
    return isinstance(value, str) and not _SURROGATE.search(value)


def unescape(raw: bytes) -> bytes:
    return _ESCAPE.sub(_escaped, raw) if b"\\" in raw else raw


def _escaped(match: re.Match[bytes]) -> bytes:
    if match[5] is not None:
        return _NAMED.get(match[5], match[5])
    if match[2] is not None:
        return bytes([int(match[2], 16)])
    codepoint = int(match[1] or match[3] or match[4], 16)
    return chr(codepoint).encode("utf-8", "surrogatepass") if codepoint < 0x110000 else match[0]


def unescape_delimiter(raw: bytes, delimiter: bytes) -> bytes:
    """What a sigil such as `~r` receives: only its closing delimiter loses its backslash."""
    return _BACKSLASHED.sub(lambda match: match[1] if match[1] == delimiter else match[0], raw)


def dedent_heredoc(chunks: list[bytes]) -> list[bytes]:
    """Drop the opening line and the closing delimiter's indentation from a heredoc's chunks.

    The chunks are the raw text before, between and after the interpolations.
    """
    closing_line = chunks[-1].rpartition(b"\n")[2]
    indentation = re.compile(rb"\n[ \t]{0,%d}" % len(closing_line))
    first, *rest = (indentation.sub(b"\n", chunk) for chunk in chunks)
    return [first.partition(b"\n")[2], *rest]
