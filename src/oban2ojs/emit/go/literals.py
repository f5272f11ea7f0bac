"""Strings, constants, identifiers, import blocks and aligned columns, as gofmt prints them."""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

KEYWORDS = frozenset(
    """break case chan const continue default defer else fallthrough for func go goto if import
    interface map package range return select struct switch type var""".split()  # noqa: SIM905
)
PREDECLARED = frozenset(
    """any append bool byte cap clear close comparable complex complex64 complex128 copy delete
    error false float32 float64 imag int int8 int16 int32 int64 iota len make max min new nil panic
    print println real recover rune string true uint uint8 uint16 uint32 uint64
    uintptr""".split()  # noqa: SIM905
)
_INITIALISMS = frozenset(
    """acl api cpu css csv db dns html http https id ip json rpc sms smtp sql ssh tls ttl ui uid
    uri url utc uuid xml""".split()  # noqa: SIM905
)
# What Go programmers write for the commonest names that Go has taken.
_INSTEAD_OF = {"error": "err", "func": "fn", "package": "pkg", "string": "str", "type": "typ"}
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}

# gofmt keeps keys in one column while they are short, or of about the same length.
_SHORT_KEY = 40
_KEY_RATIO = 2.5


def string(text: str) -> str:
    """A Go string literal. A byte that is not UTF-8 arrives as a `surrogateescape` character."""
    if text.isprintable():
        if '"' not in text and "\\" not in text:
            return f'"{text}"'
        if "`" not in text:
            return f"`{text}`"
    return '"' + "".join(map(_escape, text)) + '"'


def _escape(character: str) -> str:
    if character in _ESCAPES:
        return _ESCAPES[character]
    if character.isprintable():
        return character
    code = ord(character)
    if code < 0x80 or 0xDC80 <= code <= 0xDCFF:
        return f"\\x{code & 0xFF:02x}"
    if 0xD800 <= code <= 0xDFFF:
        return "\\ufffd"
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"


def constant(value: object) -> str:
    """A JSON-like value on one line, with `[]any` for a list and `map[string]any` for a mapping."""
    match value:
        case None:
            return "nil"
        case bool():
            return "true" if value else "false"
        case int():
            return str(value)
        case float():
            return repr(value)
        case str():
            return string(value)
        case Mapping():
            pairs = (f"{string(str(key))}: {constant(item)}" for key, item in value.items())
            return "map[string]any{" + ", ".join(pairs) + "}"
        case Sequence():
            return "[]any{" + ", ".join(map(constant, value)) + "}"
    raise TypeError(f"no Go constant for {value!r}")


def strings(values: Iterable[str]) -> str:
    """A `[]string` literal on one line."""
    return "[]string{" + ", ".join(map(string, values)) + "}"


@cache
def exported(name: str) -> str:
    """Any text as an exported name: `order_id` gives `OrderID`. Different texts may collide."""
    joined = "".join(map(_capitalize, _words(name)))
    return joined if joined and unicodedata.category(joined[0]) == "Lu" else "X" + joined


@cache
def unexported(name: str) -> str:
    """Any text as a local name, never a keyword: `order_id` gives `orderID`. Texts may collide."""
    first, *rest = _words(name) or ["value"]
    first = first.lower() if first.isupper() else first[0].lower() + first[1:]
    joined = "".join(_words(first)) + "".join(map(_capitalize, rest))
    if not joined[0].isalpha() or joined[0].isupper():
        return "x" + joined
    taken = joined in KEYWORDS or joined in PREDECLARED
    return _INSTEAD_OF.get(joined, joined + "_") if taken else joined


def _words(name: str) -> list[str]:
    """The runs of characters that Go allows in a name. Letters newer than Unicode 3.2 are left
    out, because the user's Go may know an older Unicode than this Python."""
    if name.isascii():
        return re.findall("[A-Za-z0-9]+", name)
    kept = (
        c if unicodedata.ucd_3_2_0.category(c) in ("Lu", "Ll", "Lo") or c in "0123456789" else " "
        for c in unicodedata.normalize("NFC", name)
    )
    return "".join(c if c.isalnum() else " " for c in kept).split()


def _capitalize(word: str) -> str:
    if word in _INITIALISMS:
        return word.upper()
    if word.endswith("s") and word[:-1] in _INITIALISMS:
        return word[:-1].upper() + "s"
    return "".join(_words(word[0].upper())) + word[1:]


def imports(paths: Iterable[str], module: str, aliases: Mapping[str, str] | None = None) -> str:
    """The import declaration, with no final newline: the standard library, other modules, then
    the packages of `module`. `aliases` gives a name for a path. No path gives ""."""
    groups: tuple[list[str], ...] = ([], [], [])
    for path in sorted(set(paths)):
        group = 2 if path.startswith(module + "/") else int("." in path.split("/")[0])
        alias = (aliases or {}).get(path)
        groups[group].append(f'{alias} "{path}"' if alias else f'"{path}"')
    specs = [spec for group in groups for spec in group]
    if len(specs) < 2:
        return "".join(f"import {spec}" for spec in specs)
    blocks = ("".join(f"\t{spec}\n" for spec in group) for group in groups if group)
    return "import (\n" + "\n".join(blocks) + ")"


def columns(rows: Iterable[Sequence[str]]) -> list[str]:
    """Unindented lines of a struct type, or of a `const` or `var` block: `("Name", "type", tag)`.

    Every row has the same number of cells. A blank or comment line between two rows starts new
    columns, so align each side of it separately.
    """
    rows = list(rows)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [" ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def keyed(pairs: Iterable[tuple[str, str]]) -> list[str]:
    """The unindented `key: value,` entries of a struct or map literal with one entry a line.

    Keys and values are Go text. A value may span lines, and then so does its entry.
    """
    sections: list[list[tuple[str, str]]] = []
    logarithms: list[float] = []
    previous = 0
    for key, value in pairs:
        size = 0 if "\n" in key + value else len(key.encode())
        if not (previous and size and _aligns(previous, size, logarithms)):
            sections.append([])
            logarithms.clear()
        sections[-1].append((key + ":", value + ","))
        if size:
            logarithms.append(math.log(size))
        previous = size
    return [line for section in sections for line in columns(section)]


def _aligns(previous: int, size: int, logarithms: list[float]) -> bool:
    if previous <= _SHORT_KEY and size <= _SHORT_KEY:
        return True
    ratio = size / math.exp(sum(logarithms) / len(logarithms))
    return _KEY_RATIO * ratio > 1 and ratio < _KEY_RATIO


def unused_name(name: str, taken: set[str]) -> str:
    while name in taken:
        name += "_"
    taken.add(name)
    return name
