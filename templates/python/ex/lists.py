"""List, Tuple and Range."""

from .chars import text
from .enumerable import integers_of, iterate, new_range
from .errors import argument_error, require
from .guards import is_integer
from .kernel import elem, tuple_size
from .order import equal, same
from .values import Atom, Term, pair, struct_name, tuple_of


def _copy(items: Term) -> list[Term]:
    require(isinstance(items, list))
    return list(items)


def wrap(value: Term) -> list[Term]:
    if isinstance(value, list):
        return value
    return [] if value is None else [value]


def first(items: Term, default: Term = None) -> Term:
    require(isinstance(items, list))
    return items[0] if items else default


def last(items: Term, default: Term = None) -> Term:
    require(isinstance(items, list))
    return items[-1] if items else default


def flatten(items: Term) -> list[Term]:
    flat, pending = [], _copy(items)[::-1]
    while pending:
        if isinstance(item := pending.pop(), list):
            pending += reversed(item)
        else:
            flat.append(item)
    return flat


def duplicate(item: Term, count: Term) -> list[Term]:
    require(is_integer(count) and count >= 0)
    return [item for _ in range(count)]


def foldl(items: Term, total: Term, function: Term) -> Term:
    for item in _copy(items):
        total = function(item, total)
    return total


def foldr(items: Term, total: Term, function: Term) -> Term:
    return foldl(_copy(items)[::-1], total, function)


def delete(items: Term, unwanted: Term) -> list[Term]:
    found = (index for index, item in enumerate(_copy(items)) if same(item, unwanted))
    return delete_at(items, next(found, len(items)))


def _holds(items: Term, index: Term) -> bool:
    require(isinstance(items, list) and is_integer(index))
    return bool(-len(items) <= index < len(items))


def pop_at(items: Term, index: Term, default: Term = None) -> Term:
    rest = _copy(items)
    return pair(rest.pop(index) if _holds(rest, index) else default, rest)


def delete_at(items: Term, index: Term) -> list[Term]:
    return list(pop_at(items, index)[1])


def insert_at(items: Term, index: Term, value: Term) -> list[Term]:
    _holds(items, index)
    place = max(index + len(items) + 1, 0) if index < 0 else index
    return [*items[:place], value, *items[place:]]


def update_at(items: Term, index: Term, function: Term) -> list[Term]:
    updated = _copy(items)
    if _holds(items, index):
        updated[index] = function(items[index])
    return updated


def replace_at(items: Term, index: Term, value: Term) -> list[Term]:
    return update_at(items, index, lambda _: value)


def _key_index(items: Term, name: Term, position: Term) -> int:
    """Where the first tuple with `name` at `position` is, or the list's length."""
    if not (isinstance(items, list) and is_integer(position) and position >= 0):
        raise argument_error()
    for index, item in enumerate(items):
        if isinstance(item, tuple) and position < len(item) and equal(item[position], name):
            return index
    return len(items)


def keyfind(items: Term, name: Term, position: Term, default: Term = None) -> Term:
    return first(items[_key_index(items, name, position) :], default)


def keymember(items: Term, name: Term, position: Term) -> bool:
    return _key_index(items, name, position) < len(items)


def keydelete(items: Term, name: Term, position: Term) -> list[Term]:
    return delete_at(items, _key_index(items, name, position))


def keystore(items: Term, name: Term, position: Term, entry: Term) -> list[Term]:
    index = _key_index(items, name, position)
    return [*items[:index], entry, *items[index + 1 :]]


def starts_with(items: Term, prefix: Term) -> bool:
    return same(_copy(items)[: len(_copy(prefix))], prefix)


def ends_with(items: Term, suffix: Term) -> bool:
    if not (isinstance(items, list) and isinstance(suffix, list)):
        raise argument_error()
    return starts_with(items[::-1], suffix[::-1])


def to_string(items: Term) -> str:
    return text(_copy(items))


def to_tuple(items: Term) -> Term:
    if not isinstance(items, list):
        raise argument_error()
    return tuple_of(items)


def from_tuple(elements: Term) -> list[Term]:
    tuple_size(elements)
    return list(elements)


def tuple_append(elements: Term, value: Term) -> Term:
    return tuple_of([*from_tuple(elements), value])


def tuple_insert_at(elements: Term, index: Term, value: Term) -> Term:
    elem(tuple_append(elements, value), index)
    return tuple_of(insert_at(list(elements), index, value))


def tuple_delete_at(elements: Term, index: Term) -> Term:
    elem(elements, index)
    return tuple_of(delete_at(list(elements), index))


def range_size(value: Term) -> Term:
    require(struct_name(value) == "Range")
    integers = integers_of(value)
    return max(-((integers.start - integers.stop) // integers.step), 0)


def range_to_list(value: Term) -> list[Term]:
    require(struct_name(value) == "Range")
    return list(iterate(value))


def range_split(value: Term, count: Term) -> Term:
    size = range_size(value)
    require(is_integer(count))
    first, last, step = value[Atom.first], value[Atom.last], value[Atom.step]
    if not size:
        return new_range(first, first - step, step), new_range(last + step, last, step)
    middle = first + step * (max(count + size * (count < 0), 0) - 1)
    middle = min(middle, last) if step > 0 else max(middle, last)
    return new_range(first, middle, step), new_range(middle + step, last, step)
