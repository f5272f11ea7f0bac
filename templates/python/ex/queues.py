"""Erlang's :queue: a pair of the newest items, reversed, and the oldest."""

from .errors import argument_error
from .guards import is_list, is_pair
from .values import Atom, Term


def new() -> Term:
    return [], []


def from_list(items: Term) -> Term:
    return [], to_list(([], items))


def to_list(queue: Term) -> list[Term]:
    if not (is_pair(queue) and all(map(is_list, queue))):
        raise argument_error()
    return [*queue[1], *reversed(queue[0])]


def push(item: Term, queue: Term) -> Term:
    return [item], to_list(queue)


def out(queue: Term) -> Term:
    items = to_list(queue)
    return ((Atom.value, items[0]) if items else Atom.empty), ([], items[1:])
