"""Equality, and the order that Elixir puts on any two values."""

from collections.abc import Callable, Sequence
from functools import cmp_to_key, partial

from .errors import NotPorted
from .foreign import Handle, Tail
from .values import Atom, Term, atom_name, raw, unkey

_NUMBER, _ATOM, _FUNCTION, _TUPLE, _MAP, _LIST, _BINARY, _FOREIGN = range(8)
_SCALARS = frozenset({int, float, str})


def _rank(value: Term) -> int:
    if isinstance(value, str | bytes):
        return _BINARY
    if value is None or isinstance(value, bool | Atom):
        return _ATOM
    if isinstance(value, int | float):
        return _NUMBER
    if isinstance(value, tuple):
        return _TUPLE
    if isinstance(value, dict):
        return _MAP
    if isinstance(value, list):
        return _LIST
    return _FUNCTION if callable(value) else _FOREIGN


def _sign(left: Term, right: Term) -> int:
    return int(left > right) - int(left < right)


def _compare_items(left: Sequence[Term], right: Sequence[Term], strict: bool) -> int:
    for first, second in zip(left, right, strict=False):
        if order := compare(first, second, strict):
            return order
    return _sign(len(left), len(right))


def compare(left: Term, right: Term, strict: bool = False) -> int:
    """-1, 0 or 1. `strict` is the order of map keys, where integers come before all floats."""
    if type(left) is type(right) and type(left) in _SCALARS:
        return _sign(left, right)
    rank, other = _rank(left), _rank(right)
    if rank != other:
        return _sign(rank, other)
    if rank == _NUMBER:
        by_type = strict and _sign(isinstance(left, float), isinstance(right, float))
        return by_type or _sign(left, right)
    if rank == _BINARY:
        return _sign(left, right) if type(left) is type(right) else _sign(raw(left), raw(right))
    if rank == _ATOM:
        return _sign(atom_name(left), atom_name(right))
    if rank == _LIST:
        return _compare_items(left, right, strict)
    if rank == _TUPLE:
        return _sign(len(left), len(right)) or _compare_items(left, right, strict)
    if rank == _MAP:
        return _sign(len(left), len(right)) or _compare_maps(left, right, strict)
    if isinstance(left, Handle) and isinstance(right, Handle):
        return _sign(left.number, right.number)
    if isinstance(left, Tail) and isinstance(right, Tail):
        return compare(left.value, right.value, strict)
    if left == right:
        return 0
    raise NotPorted("the order of two functions or Python objects")


def _compare_maps(left: dict[Term, Term], right: dict[Term, Term], strict: bool) -> int:
    first, second = entries(left), entries(right)
    by_keys = _compare_items([name for name, _ in first], [name for name, _ in second], True)
    return by_keys or _compare_items(first, second, strict)


term_order: Callable[[Term], Term] = cmp_to_key(compare)
_key_order: Callable[[Term], Term] = cmp_to_key(partial(compare, strict=True))


def entries(mapping: dict[Term, Term]) -> list[tuple[Term, Term]]:
    """A map's keys and values, in the order in which Elixir walks a small map."""
    if all(type(name) is str for name in mapping):
        return sorted(mapping.items())
    pairs = ((unkey(name), value) for name, value in mapping.items())
    return sorted(pairs, key=lambda entry: _key_order(entry[0]))


def _alike(left: Term, right: Term, strict: bool) -> bool:
    if type(left) is type(right) and type(left) in _SCALARS:
        return bool(left == right)
    rank = _rank(left)
    if rank != _rank(right):
        return False
    if rank in (_LIST, _TUPLE):
        return len(left) == len(right) and all(
            _alike(first, second, strict) for first, second in zip(left, right, strict=True)
        )
    if rank == _MAP:
        return left.keys() == right.keys() and all(
            _alike(value, right[name], strict) for name, value in left.items()
        )
    return bool(left == right) and not (strict and type(left) is not type(right))


def equal(left: Term, right: Term) -> bool:
    """`==`: 1 equals 1.0, but not true."""
    return _alike(left, right, False)


def not_equal(left: Term, right: Term) -> bool:
    return not _alike(left, right, False)


def same(left: Term, right: Term) -> bool:
    """`===`, which is also how patterns compare: 1 is not 1.0."""
    return _alike(left, right, True)


def not_same(left: Term, right: Term) -> bool:
    return not _alike(left, right, True)


def less(left: Term, right: Term) -> bool:
    return compare(left, right) < 0


def less_equal(left: Term, right: Term) -> bool:
    return compare(left, right) <= 0


def greater(left: Term, right: Term) -> bool:
    return compare(left, right) > 0


def greater_equal(left: Term, right: Term) -> bool:
    return compare(left, right) >= 0


def minimum(left: Term, right: Term) -> Term:
    return left if compare(left, right) <= 0 else right


def maximum(left: Term, right: Term) -> Term:
    return left if compare(left, right) >= 0 else right
