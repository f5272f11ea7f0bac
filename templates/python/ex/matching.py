"""Patterns that Python's `match` would read differently, and short forms of `pattern = value`."""

from collections.abc import Iterator
from typing import TypeGuard

from .enumerable import iterate
from .errors import match_error, require
from .guards import is_binary, is_integer, is_struct
from .kernel import get, has_key
from .order import same
from .values import Ok, Term, binary, module, raw


class _IntegerType(type):
    def __instancecheck__(cls, value: object) -> bool:
        return is_integer(value)


class Integer(int, metaclass=_IntegerType):
    """`case Integer(1)` matches 1 alone, where `case 1` would also match 1.0 and True."""


def expect(value: Term, wanted: Term) -> None:
    """`^wanted = value`"""
    if not same(value, wanted):
        raise match_error(value)


def unwrap(result: Term) -> Term:
    """`{:ok, value} = result`"""
    if not isinstance(result, Ok):
        raise match_error(result)
    return result.value


def has_keys(value: Term, *names: Term) -> TypeGuard[Term]:
    return all(has_key(value, name) for name in names)


def is_struct_of(value: Term, name: str, *fields: Term) -> TypeGuard[Term]:
    """Whether `value` matches `%Name{field: _}`."""
    return is_struct(value, module(name)) and has_keys(value, *fields)


def is_tuple_of(value: Term, size: int) -> TypeGuard[Term]:
    return isinstance(value, tuple) and len(value) == size


def unpack(value: Term, size: int) -> Term:
    """`{a, b} = value`, where Python's own unpacking would also take a list, a map or a string."""
    if not is_tuple_of(value, size):
        raise match_error(value)
    return value


def unpack_argument(value: Term, size: int) -> Term:
    """`fn {a, b} -> ... end`"""
    require(is_tuple_of(value, size))
    return value


def pairs(enumerable: Term) -> Iterator[Term]:
    """The items of a map, or of any enumerable that must hold nothing but pairs."""
    return (unpack_argument(item, 2) for item in iterate(enumerable))


def unpack_list(value: Term, size: int) -> Term:
    """`[a, b] = value`"""
    if not (isinstance(value, list) and len(value) == size):
        raise match_error(value)
    return value


def unpack_head(value: Term, size: int) -> Term:
    """`[a, b | rest] = value`"""
    if not (isinstance(value, list) and len(value) >= size):
        raise match_error(value)
    return value


def has_prefix(value: Term, prefix: str) -> bool:
    """Whether `value` matches `prefix <> _`."""
    return is_binary(value) and raw(value).startswith(raw(prefix))


def after_prefix(value: Term, prefix: str) -> Term:
    """What `prefix <> rest` binds."""
    return binary(raw(value).removeprefix(raw(prefix)))


class _NoMapping(dict[str, Term]):
    def __init__(self, value: Term) -> None:
        self._value = value

    def get(self, name: str, default: Term = None, /) -> Term:
        return get(self._value, name, default)


def mapping(value: Term) -> dict[str, Term]:
    """What has `.get("name")` for `value["name"]`. That raises wherever Elixir's would."""
    return value if type(value) is dict else _NoMapping(value)


def mappings(enumerable: Term) -> Iterator[dict[str, Term]]:
    return map(mapping, iterate(enumerable))
