"""Stream. Each function is a generator, started afresh whenever the stream is walked."""

import builtins
import itertools
from collections.abc import Callable, Iterator
from functools import wraps
from typing import ParamSpec

from . import enumerable
from .enumerable import iterate as walk
from .errors import argument_error, case_clause_error, require
from .gate import alive
from .guards import is_integer, truthy
from .kernel import identity
from .order import same
from .values import MISSING, Atom, Term, key, pair, tuple_of

_Parameters = ParamSpec("_Parameters")


def _lazy(generator: Callable[_Parameters, Iterator[Term]]) -> Callable[_Parameters, Term]:
    @wraps(generator)
    def stream(*arguments: _Parameters.args, **named: _Parameters.kwargs) -> Term:
        return enumerable.new_stream(lambda: generator(*arguments, **named))

    return stream


def run(items: Term) -> Term:
    for _ in walk(items):
        pass
    return Atom.ok


@_lazy
def map(items: Term, function: Term) -> Iterator[Term]:
    return (function(item) for item in walk(items))


@_lazy
def each(items: Term, function: Term) -> Iterator[Term]:
    for item in walk(items):
        function(item)
        yield item


@_lazy
def filter(items: Term, test: Term) -> Iterator[Term]:
    return (item for item in walk(items) if truthy(test(item)))


@_lazy
def reject(items: Term, test: Term) -> Iterator[Term]:
    return (item for item in walk(items) if not truthy(test(item)))


@_lazy
def flat_map(items: Term, function: Term) -> Iterator[Term]:
    return (inner for item in walk(items) for inner in walk(function(item)))


def concat(first: Term, second: Term = MISSING) -> Term:
    return flat_map(first if second is MISSING else [first, second], identity)


@_lazy
def take(items: Term, count: Term) -> Iterator[Term]:
    require(is_integer(count))
    if count < 0:
        yield from list(walk(items))[count:]
    elif count > 0:
        yield from (item for _, item in builtins.zip(range(count), walk(items), strict=False))


@_lazy
def drop(items: Term, count: Term) -> Iterator[Term]:
    require(is_integer(count))
    if count < 0:
        return iter(list(walk(items))[:count])
    return (item for index, item in enumerate(walk(items)) if index >= count)


@_lazy
def take_while(items: Term, test: Term) -> Iterator[Term]:
    return itertools.takewhile(lambda item: truthy(test(item)), walk(items))


@_lazy
def drop_while(items: Term, test: Term) -> Iterator[Term]:
    return itertools.dropwhile(lambda item: truthy(test(item)), walk(items))


@_lazy
def take_every(items: Term, nth: Term) -> Iterator[Term]:
    require(is_integer(nth) and nth >= 0)
    if nth:
        yield from (item for index, item in enumerate(walk(items)) if index % nth == 0)


@_lazy
def chunk_every(
    items: Term, count: Term, step: Term = MISSING, leftover: Term = MISSING
) -> Iterator[Term]:
    step = count if step is MISSING else step
    require(is_integer(count) and is_integer(step) and count > 0 and step > 0)
    chunk: list[Term] = []
    skip = 0
    for item in walk(items):
        if skip:
            skip -= 1
            continue
        chunk.append(item)
        if len(chunk) == count:
            yield chunk
            chunk, skip = chunk[step:], max(step - count, 0)
    if chunk and leftover is not Atom.discard:
        padding = [] if leftover is MISSING else leftover
        yield [*chunk, *walk(take(padding, count - len(chunk)))]


@_lazy
def chunk_by(items: Term, function: Term) -> Iterator[Term]:
    groups = itertools.groupby(walk(items), lambda item: key(function(item)))
    return (list(group) for _, group in groups)


@_lazy
def uniq_by(items: Term, function: Term) -> Iterator[Term]:
    seen = set()
    for item in walk(items):
        if (identifier := key(function(item))) not in seen:
            seen.add(identifier)
            yield item


def uniq(items: Term) -> Term:
    return uniq_by(items, identity)


@_lazy
def dedup_by(items: Term, function: Term) -> Iterator[Term]:
    previous = MISSING
    for item in walk(items):
        current = function(item)
        if not same(current, previous):
            yield item
        previous = current


def dedup(items: Term) -> Term:
    return dedup_by(items, identity)


@_lazy
def with_index(items: Term, offset: Term = 0) -> Iterator[Term]:
    require(is_integer(offset))
    return (pair(item, index) for index, item in enumerate(walk(items), offset))


@_lazy
def zip(first: Term, second: Term = MISSING) -> Iterator[Term]:
    sources = walk(first) if second is MISSING else (first, second)
    return (tuple_of(row) for row in builtins.zip(*builtins.map(walk, sources), strict=False))


@_lazy
def scan(items: Term, start: Term, function: Term = MISSING) -> Iterator[Term]:
    total, function = (MISSING, start) if function is MISSING else (start, function)
    for item in walk(items):
        total = item if total is MISSING else function(item, total)
        yield total


@_lazy
def cycle(items: Term) -> Iterator[Term]:
    while True:
        item = MISSING
        for item in walk(items):
            yield item
        if item is MISSING:
            raise argument_error("cannot cycle over an empty enumerable")


@_lazy
def iterate(value: Term, function: Term) -> Iterator[Term]:
    while True:
        yield value
        value = function(value)


@_lazy
def repeatedly(function: Term) -> Iterator[Term]:
    while True:
        yield function()


def split_step(step: Term) -> tuple[Term, Term]:
    """The two halves of what a reducer returned."""
    if not (isinstance(step, tuple) and len(step) == 2):
        raise case_clause_error(step)
    return step[0], step[1]


@_lazy
def unfold(state: Term, function: Term) -> Iterator[Term]:
    while (step := function(state)) is not None:
        item, state = split_step(step)
        yield item


@_lazy
def transform(items: Term, state: Term, function: Term) -> Iterator[Term]:
    for item in walk(items):
        emitted, state = split_step(function(item, state))
        if emitted is Atom.halt:
            return
        yield from walk(emitted)


@_lazy
def resource(start: Term, advance: Term, finish: Term) -> Iterator[Term]:
    state = start()
    try:
        while True:
            emitted, state = split_step(advance(state))
            if emitted is Atom.halt:
                return
            yield from walk(emitted)
    finally:
        if alive():
            finish(state)


def from_index(start: Term = 0) -> Term:
    if callable(start):
        return map(from_index(), start)
    require(is_integer(start))
    return iterate(start, lambda index: index + 1)
