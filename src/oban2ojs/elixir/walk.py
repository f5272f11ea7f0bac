"""Generic traversal and rewriting of terms."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from oban2ojs.elixir.convert import LazyBlocks
from oban2ojs.model import terms as t

_LEAVES = (t.Atom, t.Var, t.Number, t.CaptureArg, t.Unread, t.Invalid)


def children(term: t.Term) -> list[t.Term]:
    """The terms directly inside `term`, in the order they are evaluated."""
    found: list[t.Term] = []
    if not isinstance(term, _LEAVES):
        for name in _fields(term):
            _collect(getattr(term, name), found)
    return found


def _fields(term: t.Term) -> tuple[str, ...]:
    return type(term).__match_args__


def _collect(part: object, found: list[t.Term]) -> None:
    if isinstance(part, t.Term):
        found.append(part)
    elif isinstance(part, tuple):
        for item in part:
            _collect(item, found)
    elif isinstance(part, dict | LazyBlocks):
        found.extend(part.values())


def walk(term: t.Term) -> Iterator[t.Term]:
    """`term` and everything inside it, outermost first."""
    stack = [term]
    while stack:
        current = stack.pop()
        yield current
        stack.extend(reversed(children(current)))


def map_children(term: t.Term, change: Callable[[t.Term], t.Term]) -> t.Term:
    """A copy of `term` with `change` applied to each term directly inside it."""
    if isinstance(term, _LEAVES):
        return term

    def mapped(part: object) -> Any:
        if isinstance(part, t.Term):
            return change(part)
        if isinstance(part, tuple):
            return tuple([mapped(item) for item in part])
        if isinstance(part, LazyBlocks):
            return LazyBlocks(lambda: {name: change(block) for name, block in part.items()})
        if isinstance(part, dict):
            return {name: change(block) for name, block in part.items()}
        return part

    return replace(term, **{name: mapped(getattr(term, name)) for name in _fields(term)})


def statements(term: t.Term) -> tuple[t.Term, ...]:
    """The expressions of a body, whether it is a block or a lone expression."""
    return term.body if isinstance(term, t.Block) else (term,)


def keywords(term: t.Term) -> dict[str, t.Term] | None:
    """The pairs of a literal keyword list, the first of each key; None for any other term."""
    if not isinstance(term, t.List) or term.tail is not None:
        return None
    pairs: dict[str, t.Term] = {}
    for item in term.items:
        match item:
            case t.Tuple((t.Atom(key), value)):
                pairs.setdefault(key, value)
            case _:
                return None
    return pairs
