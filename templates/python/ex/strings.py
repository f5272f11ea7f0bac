"""String. Lengths and positions count graphemes, as Elixir's do."""

import math
import re
import unicodedata

from . import integers, regex
from .chars import text
from .enumerable import slice_of
from .erlang import binary_copy, binary_to_atom, iodata
from .errors import NotPorted, argument_error, bad_argument, require
from .graphemes import split_graphemes
from .guards import is_atom, is_binary, is_integer, need_options, need_text, truthy
from .inspection import inspect
from .kernel import byte_size
from .values import MISSING, Atom, Term, atom_name, binary, raw, struct_name

_BREAKING_SPACE = (
    "\t\n\v\f\r \x85\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006"
    "\u2008\u2009\u200a\u2028\u2029\u205f\u3000"
)
_SPACE = _BREAKING_SPACE + "\xa0\u2007\u202f"


def valid(value: Term) -> bool:
    return isinstance(value, str)


def graphemes(value: Term) -> list[Term]:
    return split_graphemes(need_text(value))


def codepoints(value: Term) -> list[Term]:
    return list(need_text(value))


def length(value: Term) -> int:
    return len(graphemes(value))


def at(value: Term, index: Term) -> Term:
    require(is_integer(index))
    found = graphemes(value)
    return found[index] if -len(found) <= index < len(found) else None


def first(value: Term) -> Term:
    return at(value, 0)


def last(value: Term) -> Term:
    return at(value, -1)


def reverse(value: Term) -> str:
    return "".join(reversed(graphemes(value)))


def slice(value: Term, start: Term, amount: Term = MISSING) -> str:
    if is_integer(amount) and amount == 0:
        return ""
    found = graphemes(value)
    return "".join(found[slice_of(len(found), start, amount)])


def split_at(value: Term, index: Term) -> Term:
    require(is_integer(index))
    found = graphemes(value)
    return "".join(found[:index]), "".join(found[index:])


def _is_ascii_mode(mode: Term) -> bool:
    if mode not in (Atom.default, Atom.ascii):
        raise NotPorted(f"changing case in the mode {inspect(mode)}")
    return mode is Atom.ascii


def upcase(value: Term, mode: Term = Atom.default) -> str:
    written = need_text(value)
    return written.encode().upper().decode() if _is_ascii_mode(mode) else written.upper()


def downcase(value: Term, mode: Term = Atom.default) -> str:
    written = need_text(value)
    # Python would choose the final form of sigma at the end of a word.
    return (
        written.encode().lower().decode()
        if _is_ascii_mode(mode)
        else written.replace("Σ", "σ").lower()
    )


def capitalize(value: Term) -> str:
    return need_text(value)[:1].title() + downcase(value[1:])


def normalize(value: Term, form: Term) -> str:
    require(form in (Atom.nfc, Atom.nfd, Atom.nfkc, Atom.nfkd))
    name: Term = str(form).upper()
    return unicodedata.normalize(name, need_text(value))


def trim_leading(value: Term, unwanted: Term = MISSING) -> str:
    return (
        need_text(value).lstrip(_SPACE)
        if unwanted is MISSING
        else replace_leading(value, unwanted, "")
    )


def trim_trailing(value: Term, unwanted: Term = MISSING) -> str:
    return (
        need_text(value).rstrip(_SPACE)
        if unwanted is MISSING
        else replace_trailing(value, unwanted, "")
    )


def trim(value: Term, unwanted: Term = MISSING) -> str:
    return trim_trailing(trim_leading(value, unwanted), unwanted)


def replace_leading(value: Term, old: Term, new: Term) -> str:
    written, old, new = map(need_text, (value, old, new))
    if not old:
        raise argument_error("cannot use an empty string as the match to replace")
    count = 0
    while written.startswith(old, count * len(old)):
        count += 1
    return str(new) * count + written[count * len(old) :]


def replace_trailing(value: Term, old: Term, new: Term) -> str:
    return replace_leading(*(need_text(part)[::-1] for part in (value, old, new)))[::-1]


def replace_prefix(value: Term, old: Term, new: Term) -> str:
    written, prefix, replacement = map(need_text, (value, old, new))
    return replacement + written.removeprefix(prefix) if written.startswith(prefix) else written


def replace_suffix(value: Term, old: Term, new: Term) -> str:
    written, suffix, replacement = map(need_text, (value, old, new))
    return written.removesuffix(suffix) + replacement if written.endswith(suffix) else written


def _filler(value: Term, count: Term, padding: Term) -> str:
    require(is_integer(count) and count >= 0)
    pieces = padding if isinstance(padding, list) else graphemes(padding)
    require(pieces)
    return "".join(need_text(pieces[index % len(pieces)]) for index in range(count - length(value)))


def pad_leading(value: Term, count: Term, padding: Term = " ") -> str:
    return _filler(value, count, padding) + need_text(value)


def pad_trailing(value: Term, count: Term, padding: Term = " ") -> str:
    return need_text(value) + _filler(value, count, padding)


def duplicate(value: Term, count: Term) -> Term:
    return binary_copy(value, count)


def _patterns(value: Term, pattern: Term) -> tuple[bytes, ...]:
    require(is_binary(value))
    choices = pattern if isinstance(pattern, list) else [pattern]
    if not all(map(is_binary, choices)):
        raise argument_error()
    return tuple(map(raw, choices))


def contains(value: Term, pattern: Term) -> bool:
    return any(choice in raw(value) for choice in _patterns(value, pattern))


def starts_with(value: Term, prefix: Term) -> bool:
    choices = _patterns(value, prefix)
    return raw(value).startswith(choices)


def ends_with(value: Term, suffix: Term) -> bool:
    require(is_binary(suffix) or isinstance(suffix, list))
    choices = _patterns(value, suffix)
    return raw(value).endswith(choices)


def match(value: Term, pattern: Term) -> bool:
    return regex.match(pattern, value)


def _spans(value: Term, pattern: Term) -> list[tuple[int, int]]:
    """Where, in bytes, the pattern occurs. Of several, the longest wins; "" parts the graphemes."""
    if pattern == "":
        edges = [0]
        for grapheme in graphemes(value):
            edges.append(edges[-1] + len(raw(grapheme)))
        return [(edge, edge) for edge in edges]
    if value == "":
        return []
    choices = sorted(_patterns(value, pattern), key=len, reverse=True)
    if b"" in choices:
        raise argument_error()
    either = b"|".join(map(re.escape, choices))
    return [found.span() for found in re.finditer(either, raw(value))] if choices else []


def split(value: Term, pattern: Term = MISSING, options: Term = ()) -> list[Term]:
    if pattern is MISSING:
        byte_size(value)
        return re.findall(f"[^{_BREAKING_SPACE}]+", need_text(value))
    if struct_name(pattern) == "Regex":
        return regex.split(pattern, value, options)
    spans = _spans(value, pattern)
    return regex.cut(raw(value), spans, need_options(options, "parts", "trim"))


def replace(value: Term, pattern: Term, replacement: Term, options: Term = ()) -> Term:
    require(is_binary(replacement) or callable(replacement))
    if struct_name(pattern) == "Regex":
        return regex.replace(pattern, value, replacement, options)
    spans = _spans(value, pattern)
    data, parts, position = raw(value), [], 0
    for start, end in (
        spans if truthy(need_options(options, "global").get("global", True)) else spans[:1]
    ):
        new = replacement(binary(data[start:end])) if callable(replacement) else replacement
        parts += [data[position:start], iodata(new)]
        position = end
    return binary(b"".join(parts) + data[position:])


def to_integer(value: Term, base: Term = 10) -> Term:
    if not is_binary(value):
        raise bad_argument(1, "not a binary")
    parsed = integers.parse(value, base)
    if parsed is Atom.error or parsed[1]:
        raise bad_argument(1, "not a textual representation of an integer")
    return parsed[0]


def to_float(value: Term) -> float:
    if not is_binary(value):
        raise bad_argument(1, "not a binary")
    written = raw(value).replace(b",", b".")
    if not re.fullmatch(rb"[+-]?\d+\.\d+([eE][+-]?\d+)?", written) or math.isinf(float(written)):
        raise bad_argument(1, "not a textual representation of a float")
    return float(written)


def to_atom(value: Term) -> Term:
    return binary_to_atom(value)


def to_existing_atom(value: Term) -> Term:
    """Which atoms the Elixir application had loaded is not known, so every name is accepted."""
    return binary_to_atom(value)


def from_atom(value: Term) -> str:
    if not is_atom(value):
        raise bad_argument(1, "not an atom")
    return atom_name(value)


def to_charlist(value: Term) -> list[Term]:
    return [*map(ord, need_text(value))]


def any_to_charlist(value: Term) -> list[Term]:
    return value if isinstance(value, list) else to_charlist(text(value))


def equivalent(left: Term, right: Term) -> bool:
    return normalize(left, Atom.nfd) == normalize(right, Atom.nfd)
