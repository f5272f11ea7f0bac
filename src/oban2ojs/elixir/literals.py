"""Evaluates the terms that build data: numbers, text, lists, tuples, maps, ranges and sigils."""

from __future__ import annotations

from functools import partial

from oban2ojs.elixir import values as v
from oban2ojs.elixir.evaluation import Evaluation
from oban2ojs.elixir.quoting import is_text
from oban2ojs.elixir.scope import Scope
from oban2ojs.model import terms as t

_CALENDAR_SIGILS = {"D": "Date", "T": "Time", "N": "NaiveDateTime", "U": "DateTime"}


def literal(evaluator: Evaluation, term: t.Term, scope: Scope) -> v.Value:
    match term:
        case t.Number(number):
            return number
        case t.Tuple(items):
            return v.placed(evaluator.values(items, scope), term)
        case t.List(items, tail):
            rest = [] if tail is None else v.elements(evaluator.value(tail, scope), tail)
            return evaluator.values(items, scope) + rest
        case t.Alias() if module := scope.resolve(term):
            return v.module_atom(module)
        case t.String(parts) | t.Charlist(parts) | t.InterpolatedAtom(parts) | t.Sigil(_, parts):
            pieces = [
                part if isinstance(part, str) else _interpolated(evaluator.value(part, scope))
                for part in parts
            ]
            known = [piece for piece in pieces if piece is not None]
            if len(known) == len(pieces) and sum(map(len, known)) <= v.MAX_TEXT:
                return _from_text(term, "".join(known))
        case t.Bitstring(segments) if all(isinstance(part, t.Number) for part in segments):
            codes = evaluator.values(segments, scope)
            data = bytes(code % 256 for code in codes if isinstance(code, int))
            if len(data) == len(codes):
                return data.decode("utf-8", "surrogateescape")
        case t.Map():
            return _map(evaluator, term, scope)
        case t.Range(first, last, step):
            match evaluator.values([first, last] if step is None else [first, last, step], scope):
                case [int(start), int(stop)]:
                    return _range(start, stop, 1 if start <= stop else -1)
                case [int(start), int(stop), int(stride)] if stride:
                    return _range(start, stop, stride)
    return v.Runtime(term)


def _interpolated(value: v.Value) -> str | None:
    return None if v.any_withheld([value]) else text(value)


def text(value: v.Value) -> str | None:
    """What `to_string` gives, where Python spells it the same."""
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case v.Atom(name):
            return name
        case str() if is_text(value):
            return value
        case int():
            return str(value)
        case float() if "e" not in repr(value):
            return repr(value)
    return None


def _range(first: int, last: int, step: int) -> range:
    return range(first, last + (1 if step > 0 else -1), step)


def _from_text(term: t.Term, content: str) -> v.Value:
    match term:
        case t.String() | t.Sigil("s" | "S"):
            return content
        case t.InterpolatedAtom() if is_text(content):
            return v.atom(content)
        case t.Charlist() | t.Sigil("c" | "C"):
            return v.Charlist(map(ord, content))
        case t.Sigil("w" | "W", _, "" | "s"):
            return content.split()
        case t.Sigil("w" | "W", _, "a") if is_text(content):
            return [v.atom(word) for word in content.split()]
        case t.Sigil(name) if name in _CALENDAR_SIGILS and content.isascii():
            return v.Moment(_CALENDAR_SIGILS[name], content.replace(" ", "T", 1))
    return v.Runtime(term)


def _map(evaluator: Evaluation, term: t.Map, scope: Scope) -> v.Value:
    pairs: list[v.Value] = []
    if term.base is not None:
        # Keys that are not known come first, since they would otherwise hide those that are.
        members = v.elements(base := evaluator.value(term.base, scope), term.base)
        is_map = isinstance(base, dict)
        pairs += sorted(members, key=lambda one: is_map and not isinstance(one, v.Some))
    elif term.struct is not None:
        pairs += _struct_defaults(evaluator, scope.resolve(term.struct), term)
    if term.struct is not None:
        pairs.append((v.STRUCT, evaluator.value(term.struct, scope)))
    pairs += [tuple(evaluator.values(pair, scope)) for pair in term.pairs]
    return v.make_map(pairs, term)


def _struct_defaults(evaluator: Evaluation, name: str | None, term: t.Term) -> list[v.Value]:
    if name == "Duration":
        return v.elements(evaluator.call(name, "new!", [[]], Scope(), term), term)
    module = evaluator.index.module(name) if name else None
    if module is None or module.struct is None:
        return [v.Runtime(term)]
    return [
        (v.Atom(field), default and evaluator.repeating(term, partial(evaluator.constant, default)))
        for field, default in module.struct.items()
    ]
