"""Enum."""

import builtins
import random as chance
from collections.abc import Iterable

from . import arithmetic, sorting, stream
from .chars import join_binaries, to_string
from .enumerable import integers_of, iterate, new_set, slice_of
from .enumerable import member as is_member
from .errors import NotPorted, Raised, argument_error, failure, protocol_error, require
from .guards import is_binary, is_function, is_integer, is_pair, truthy
from .kernel import identity
from .order import term_order
from .stream import split_step
from .values import MISSING, Atom, Ok, Struct, Term, as_map, key, pair, struct_name


def to_list(items: Term) -> list[Term]:
    return list(iterate(items))


def map(items: Term, function: Term) -> list[Term]:
    return [function(item) for item in iterate(items)]


def each(items: Term, function: Term) -> Term:
    for item in iterate(items):
        function(item)
    return Atom.ok


def filter(items: Term, test: Term) -> list[Term]:
    return [item for item in iterate(items) if truthy(test(item))]


def reject(items: Term, test: Term) -> list[Term]:
    return [item for item in iterate(items) if not truthy(test(item))]


def flat_map(items: Term, function: Term) -> list[Term]:
    return to_list(stream.flat_map(items, function))


def concat(first: Term, second: Term = MISSING) -> list[Term]:
    return to_list(stream.concat(first, second))


def take(items: Term, count: Term) -> list[Term]:
    return to_list(stream.take(items, count))


def drop(items: Term, count: Term) -> list[Term]:
    return to_list(stream.drop(items, count))


def take_while(items: Term, test: Term) -> list[Term]:
    return to_list(stream.take_while(items, test))


def drop_while(items: Term, test: Term) -> list[Term]:
    return to_list(stream.drop_while(items, test))


def take_every(items: Term, nth: Term) -> list[Term]:
    return to_list(stream.take_every(items, nth))


def drop_every(items: Term, nth: Term) -> list[Term]:
    require(is_integer(nth))
    if items == [] or nth == 1:
        return []
    require(nth >= 0)
    return [item for index, item in enumerate(iterate(items)) if nth == 0 or index % nth]


def chunk_every(
    items: Term, count: Term, step: Term = MISSING, leftover: Term = MISSING
) -> list[Term]:
    return to_list(stream.chunk_every(items, count, step, leftover))


def chunk_by(items: Term, function: Term) -> list[Term]:
    return to_list(stream.chunk_by(items, function))


def chunk_while(items: Term, state: Term, function: Term, finish: Term) -> list[Term]:
    chunks = []
    for item in iterate(items):
        command, *emitted, state = function(item, state)
        chunks += emitted
        if command is Atom.halt:
            break
    return [*chunks, *finish(state)[1:-1]]


def uniq(items: Term) -> list[Term]:
    return uniq_by(items, identity)


def uniq_by(items: Term, function: Term) -> list[Term]:
    return to_list(stream.uniq_by(items, function))


def dedup(items: Term) -> list[Term]:
    return dedup_by(items, identity)


def dedup_by(items: Term, function: Term) -> list[Term]:
    return to_list(stream.dedup_by(items, function))


def scan(items: Term, start: Term, function: Term = MISSING) -> list[Term]:
    return to_list(stream.scan(items, start, function))


def with_index(items: Term, offset: Term = 0) -> list[Term]:
    if callable(offset):
        return [offset(item, index) for index, item in enumerate(iterate(items))]
    return to_list(stream.with_index(items, offset))


def zip(first: Term, second: Term = MISSING) -> list[Term]:
    return to_list(stream.zip(first, second))


def zip_with(first: Term, second: Term, function: Term = MISSING) -> list[Term]:
    if function is MISSING:
        return [second(list(row)) for row in zip(first)]
    return [function(*row) for row in zip(first, second)]


def unzip(items: Term) -> Term:
    rows = to_list(items)
    require(all(rows, is_pair))
    return [left for left, _ in rows], [right for _, right in rows]


def intersperse(items: Term, separator: Term) -> list[Term]:
    return flat_map(items, lambda item: [separator, item])[1:]


def reverse(items: Term, tail: Term = MISSING) -> list[Term]:
    return to_list(items)[::-1] + ([] if tail is MISSING else to_list(tail))


def slice(items: Term, start: Term, amount: Term = MISSING) -> list[Term]:
    if is_integer(start) and is_integer(amount) and (amount == 0 or (start >= 0 and amount > 0)):
        return take(stream.drop(items, start), amount)
    rows = to_list(items)
    return rows[slice_of(len(rows), start, amount)]


def split(items: Term, count: Term) -> Term:
    require(is_integer(count))
    rows = to_list(items)
    return rows[:count], rows[count:]


def split_while(items: Term, test: Term) -> Term:
    rows = to_list(items)
    return split(rows, len(take_while(rows, test)))


def split_with(items: Term, test: Term) -> Term:
    groups = group_by(items, lambda item: int(truthy(test(item))))
    return groups.get(1, []), groups.get(0, [])


def all(items: Term, test: Term = identity) -> bool:
    return builtins.all(truthy(test(item)) for item in iterate(items))


def any(items: Term, test: Term = identity) -> bool:
    return builtins.any(truthy(test(item)) for item in iterate(items))


def empty(items: Term) -> bool:
    return not take(items, 1)


def member(items: Term, item: Term) -> bool:
    return is_member(item, items)


def count(items: Term, test: Term = MISSING) -> int:
    return builtins.sum(test is MISSING or truthy(test(item)) for item in iterate(items))


def at(items: Term, index: Term, default: Term = None) -> Term:
    require(is_integer(index))
    rows = to_list(items) if index < 0 or isinstance(items, list) else take(items, index + 1)
    return rows[index] if -len(rows) <= index < len(rows) else default


def fetch(items: Term, index: Term) -> Term:
    found = at(items, index, MISSING)
    return Atom.error if found is MISSING else Ok(found)


def fetch_or_raise(items: Term, index: Term) -> Term:
    if (found := at(items, index, MISSING)) is MISSING:
        raise failure("Enum.OutOfBoundsError", message="out of bounds error")
    return found


def find(items: Term, default: Term, test: Term = MISSING) -> Term:
    default, test = (None, default) if test is MISSING else (default, test)
    return next((item for item in iterate(items) if truthy(test(item))), default)


def find_value(items: Term, default: Term, function: Term = MISSING) -> Term:
    default, function = (None, default) if function is MISSING else (default, function)
    return find(stream.map(items, function), default, identity)


def find_index(items: Term, test: Term) -> Term:
    return next((index for index, item in enumerate(iterate(items)) if truthy(test(item))), None)


def _empty_error() -> Raised:
    return failure("Enum.EmptyError", message="empty error")


def reduce(items: Term, total: Term, function: Term = MISSING) -> Term:
    total, function = (MISSING, total) if function is MISSING else (total, function)
    for item in iterate(items):
        total = item if total is MISSING else function(item, total)
    if total is MISSING:
        raise _empty_error()
    return total


def reduce_while(items: Term, total: Term, function: Term) -> Term:
    for item in iterate(items):
        step = function(item, total)
        require(is_pair(step) and step[0] in (Atom.cont, Atom.halt))
        command, total = step
        if command is Atom.halt:
            break
    return total


def map_reduce(items: Term, total: Term, function: Term) -> Term:
    results = []
    for item in iterate(items):
        result, total = split_step(function(item, total))
        results.append(result)
    return results, total


def flat_map_reduce(items: Term, total: Term, function: Term) -> Term:
    results: list[Term] = []
    for item in iterate(items):
        emitted, total = split_step(function(item, total))
        if emitted is Atom.halt:
            break
        results += iterate(emitted)
    return results, total


def sum(items: Term) -> Term:
    return reduce(items, 0, arithmetic.add)


def sum_by(items: Term, function: Term) -> Term:
    return sum(stream.map(items, function))


def product(items: Term) -> Term:
    return reduce(items, 1, arithmetic.multiply)


def product_by(items: Term, function: Term) -> Term:
    return product(stream.map(items, function))


def join(items: Term, separator: Term = "") -> Term:
    require(is_binary(separator))
    return join_binaries(map(items, to_string), separator)


def map_join(items: Term, separator: Term, function: Term = MISSING) -> Term:
    separator, function = ("", separator) if function is MISSING else (separator, function)
    return join(stream.map(items, function), separator)


def group_by(items: Term, function: Term, value: Term = identity) -> Term:
    groups: dict[Term, list[Term]] = {}
    for item in iterate(items):
        groups.setdefault(key(function(item)), []).append(value(item))
    return groups


def frequencies(items: Term) -> Term:
    return frequencies_by(items, identity)


def frequencies_by(items: Term, function: Term) -> Term:
    return {name: len(group) for name, group in group_by(items, function).items()}


def into(items: Term, target: Term, function: Term = identity) -> Term:
    rows = map(items, function)
    if isinstance(target, list):
        return target + rows
    if struct_name(target) == "MapSet":
        return new_set([*iterate(target), *rows])
    if isinstance(target, Struct):
        raise NotPorted(f"Collectable for {target.module_name}")
    if isinstance(target, dict) and all(rows, is_pair):
        return as_map(target | {key(name): value for name, value in rows})
    if is_binary(target) and all(rows, is_binary):
        return join_binaries([target, *rows])
    require(not is_binary(target))
    raise argument_error() if isinstance(target, dict) else protocol_error("Collectable", target)


def sort(items: Term, sorter: Term = Atom.asc) -> list[Term]:
    return sorting.sort(iterate(items), identity, sorter)


def sort_by(items: Term, function: Term, sorter: Term = Atom.asc) -> list[Term]:
    return sorting.sort(iterate(items), function, sorter)


def _ranked(items: Term, function: Term) -> list[tuple[Term, Term]]:
    return [(function(item), item) for item in iterate(items)]


def _extreme(rows: Iterable[tuple[Term, Term]], choose: Term, options: tuple[Term, ...]) -> Term:
    """The first item that `choose` (min or max) picks. Options: a sorter, a fallback, or both."""
    sorter = options[0] if options and not is_function(options[0], 0) else None
    if not rows:
        if options and is_function(options[-1], 0):
            return options[-1]()
        raise _empty_error()
    if callable(sorter):
        return reduce(rows, lambda row, best: best if truthy(sorter(best[0], row[0])) else row)[1]
    rank = term_order if sorter is None else sorting.module_key(sorter)
    return choose(rows, key=lambda row: rank(row[0]))[1]


def min(items: Term, *options: Term) -> Term:
    return min_by(items, identity, *options)


def max(items: Term, *options: Term) -> Term:
    return max_by(items, identity, *options)


def min_by(items: Term, function: Term, *options: Term) -> Term:
    return _extreme(_ranked(items, function), builtins.min, options)


def max_by(items: Term, function: Term, *options: Term) -> Term:
    return _extreme(_ranked(items, function), builtins.max, options)


def min_max(items: Term, *options: Term) -> Term:
    return min_max_by(items, identity, *options)


def min_max_by(items: Term, function: Term, *options: Term) -> Term:
    rows = _ranked(items, function)
    if not rows:
        return _extreme(rows, builtins.min, options)
    if not (options and is_function(options[0], 2)):
        return pair(_extreme(rows, builtins.min, options), _extreme(rows, builtins.max, options))
    least = greatest = rows[0]
    for row in rows[1:]:
        if truthy(options[0](row[0], least[0])):
            least = row
        elif truthy(options[0](greatest[0], row[0])):
            greatest = row
    return pair(least[1], greatest[1])


def shuffle(items: Term) -> list[Term]:
    rows = to_list(items)
    return chance.sample(rows, len(rows))


def take_random(items: Term, count: Term) -> list[Term]:
    if items == [] or count == 0:
        return []
    require(is_integer(count) and count > 0)
    return shuffle(items)[:count]


def random(items: Term) -> Term:
    if struct_name(items) == "Range" and (integers := integers_of(items)):
        return chance.randrange(integers.start, integers.stop, integers.step)
    if not (rows := to_list(items)):
        raise _empty_error()
    return chance.choice(rows)
