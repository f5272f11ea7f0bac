"""The process dictionary, which lasts for one job or one task."""

from .gate import current_run
from .values import Term, key


def get(name: Term, default: Term = None) -> Term:
    return current_run().dictionary.get(key(name), default)


def put(name: Term, value: Term) -> Term:
    before = get(name)
    current_run().dictionary[key(name)] = value
    return before


def delete(name: Term) -> Term:
    return current_run().dictionary.pop(key(name), None)
