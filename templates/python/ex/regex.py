"""Regex."""

import re
from collections.abc import Iterator
from inspect import Parameter, signature
from itertools import accumulate

from .erlang import iodata
from .errors import NotPorted, require
from .guards import is_binary, is_integer, need_options, need_text, truthy
from .inspection import inspect
from .pcre import translate
from .values import Atom, Term, binary, new_struct, raw, struct_name

_REFERENCE = re.compile(rb"\\(?:g\{(\d+)\}|(\d+)|\\)")
# A group's start and end in bytes, or (-1, -1).
_Span = tuple[int, int]


def compile_or_raise(source: Term, flags: Term = "") -> Term:
    if isinstance(flags, list):
        raise NotPorted("regex options as a list")
    return new_struct("Regex", source=need_text(source), opts=need_text(flags))


def source(pattern: Term) -> Term:
    require(struct_name(pattern) == "Regex")
    return pattern[Atom.source]


def escape(value: Term) -> str:
    return re.sub(r"[.^$*+?()\[\]{}|#\-\\\t\n\v\f\r ]", r"\\\g<0>", need_text(value))


def _compiled(pattern: Term) -> re.Pattern[str]:
    written, flags = source(pattern), pattern[Atom.opts]
    return translate(written if "u" in flags else raw(written).decode("latin-1"), flags)


def _every_match(compiled: re.Pattern[str], subject: str) -> Iterator[re.Match[str]]:
    """After an empty match, Erlang looks for a longer one there only if the search began there."""
    began, matches = 0, compiled.finditer(subject)
    while found := next(matches, None):
        yield found
        if not found[0] and began < found.start() < len(subject):
            matches = compiled.finditer(subject, found.end() + 1)
        began = found.end() + (not found[0])


def _matches(pattern: Term, value: Term) -> Iterator[list[_Span]]:
    """Each match's groups, less the unmatched ones at the end, as Erlang reports them."""
    compiled = _compiled(pattern)
    require(is_binary(value))
    flags = pattern[Atom.opts]
    subject = need_text(value) if "u" in flags else raw(value).decode("latin-1")
    if (
        "s" in flags
        and "\r" in subject
        and re.search(r"[$]|\\Z" + r"|\^" * ("m" in flags), source(pattern))
    ):
        raise NotPorted("a regex with the s flag and a line anchor, on text with carriage returns")
    offsets: Term = range(len(subject) + 1)
    if len(subject) != len(raw(value)):
        offsets = [0, *accumulate(len(character.encode()) for character in subject)]
    for found in _every_match(compiled, subject):
        spans = [found.span(group) for group in range(compiled.groups + 1)]
        while spans[-1][0] < 0:
            spans.pop()
        yield [(offsets[start], offsets[end]) if start >= 0 else (-1, -1) for start, end in spans]


def _group(data: bytes, spans: list[_Span], index: int) -> bytes:
    return data[slice(*spans[index])] if index < len(spans) else b""


def match(pattern: Term, value: Term) -> bool:
    return next(_matches(pattern, value), None) is not None


def contains(value: Term, pattern: Term) -> bool:
    """`value =~ pattern`"""
    require(is_binary(value))
    return raw(pattern) in raw(value) if is_binary(pattern) else match(pattern, value)


def _captures(pattern: Term, value: Term, options: Term) -> Iterator[list[Term]]:
    wanted = need_options(options, "capture").get("capture", Atom.all)
    names = _compiled(pattern).groupindex
    if wanted is Atom.all_names:
        wanted = sorted(names)
    for spans in _matches(pattern, value):
        if isinstance(wanted, list):
            groups = [
                name if is_integer(name) else names.get(str(name), len(spans)) for name in wanted
            ]
        elif wanted in (Atom.all, Atom.first, Atom.all_but_first):
            groups = [
                *range(wanted is Atom.all_but_first, 1 if wanted is Atom.first else len(spans))
            ]
        else:
            raise NotPorted(f"capture: {inspect(wanted)}")
        yield [binary(_group(raw(value), spans, group)) for group in groups]


def run(pattern: Term, value: Term, options: Term = ()) -> Term:
    return next(_captures(pattern, value, options), None)


def scan(pattern: Term, value: Term, options: Term = ()) -> list[Term]:
    found = list(_captures(pattern, value, options))
    # Erlang lists no matches at all when no group is asked for.
    return (
        found
        if _compiled(pattern).groupindex or (Atom.capture, Atom.all_names) not in options
        else []
    )


def named_captures(pattern: Term, value: Term) -> Term:
    names = sorted(_compiled(pattern).groupindex)
    found = run(pattern, value, [(Atom.capture, names)])
    return None if found is None else dict(zip(names, found, strict=True))


def _replacement(replacement: Term, data: bytes, spans: list[_Span]) -> bytes:
    if callable(replacement):
        kinds = [parameter.kind for parameter in signature(replacement).parameters.values()]
        arity = len(kinds) - kinds.count(Parameter.KEYWORD_ONLY)
        return iodata(
            [replacement(*(binary(_group(data, spans, index)) for index in range(arity)))]
        )
    return _REFERENCE.sub(
        lambda found: _group(data, spans, int(found[1] or found[2])) if found.lastindex else b"\\",
        raw(replacement),
    )


def replace(pattern: Term, value: Term, replacement: Term, options: Term = ()) -> Term:
    everywhere = need_options(options, "global").get("global") is not False
    require(is_binary(value))
    data, parts, position = raw(value), [], 0
    for spans in _matches(pattern, value):
        require(is_binary(replacement) or callable(replacement))
        parts += [data[position : spans[0][0]], _replacement(replacement, data, spans)]
        position = spans[0][1]
        if not everywhere:
            break
    return binary(b"".join(parts) + data[position:])


def cut(data: bytes, separators: list[_Span], options: dict[str, Term]) -> list[Term]:
    """The pieces between separators, under the options that String.split and Regex.split share."""
    limit: Term = options.get("parts", Atom.infinity)
    trim = truthy(options.get("trim"))
    require(limit is Atom.infinity or (is_integer(limit) and limit > 0))
    keep_separators = truthy(options.get("include_captures"))
    pieces, count, position = [], 1, 0
    for start, end in separators:
        if count == limit:
            break
        if start > position or not trim:
            pieces.append(data[position:start])
        if keep_separators:
            pieces.append(data[start:end])
        count += start > position or not trim or keep_separators
        position = end
    if position < len(data) or not trim:
        pieces.append(data[position:])
    return [*map(binary, pieces)]


def split(pattern: Term, value: Term, options: Term = ()) -> list[Term]:
    separators = [spans[0] for spans in _matches(pattern, value)]
    chosen = need_options(options, "parts", "trim", "include_captures")
    return cut(raw(value), separators if value else [], chosen)
