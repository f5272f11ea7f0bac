"""Reads a type that is written much as in a `@spec`, such as `{:ok, [%Shop.Order{}]} | nil`."""

import json
import re
from collections import deque
from collections.abc import Callable
from functools import cache

from .values import Term

_TOKENS = re.compile(r'"(?:[^"\\]|\\.)*"|=>|%\{|[\w.?!]+|\S')


@cache
def parsed(text: str) -> Term:
    """The type as definitions.json would write it."""
    return _union(deque([*_TOKENS.findall(text), ""]))


def _union(tokens: deque[str]) -> Term:
    members = [_single(tokens)]
    while tokens[0] == "|":
        tokens.popleft()
        members.append(_single(tokens))
    return ["union", *members] if members[1:] else members[0]


def _single(tokens: deque[str]) -> Term:
    match token := tokens.popleft():
        case ":":
            return ["atom", _name(tokens)]
        case "[":
            return ["list", *(_until("]", _union, tokens) or [["union"]])]
        case "{":
            return ["tuple", *_until("}", _union, tokens)]
        case "%":
            name, _, _ = _name(tokens), tokens.popleft(), tokens.popleft()
            return ["struct", name]
        case "%{" if tokens[0] == "}" or (tokens[1] == ":" and tokens[0] not in "[{"):
            return ["record", dict(_until("}", _field, tokens))]
        case "%{" if tokens[0].startswith('"'):
            return ["object", dict(_until("}", _field, tokens))]
        case "%{":
            keys, _, items, _ = _union(tokens), tokens.popleft(), _union(tokens), tokens.popleft()
            return ["dict", keys, items]
    return ["union"] if token == "no_return" else token


def _name(tokens: deque[str]) -> str:
    token = tokens.popleft()
    return str(json.loads(token)) if token.startswith('"') else token


def _field(tokens: deque[str]) -> tuple[str, Term]:
    name, _ = _name(tokens), tokens.popleft()
    return name, _union(tokens)


def _until(end: str, read: Callable[[deque[str]], Term], tokens: deque[str]) -> list[Term]:
    items = []
    while tokens[0] != end:
        items.append(read(tokens))
        if tokens[0] == ",":
            tokens.popleft()
    tokens.popleft()
    return items
