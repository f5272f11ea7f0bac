"""The operators and functions of Kernel that work on lists, tuples, maps and binaries."""

from collections import Counter
from typing import NoReturn, TypeGuard

from .arithmetic import add
from .chars import join_binaries
from .errors import (
    Exited,
    NotPorted,
    Thrown,
    argument_error,
    bad_argument,
    failure,
    key_error,
    not_a_map,
    require,
)
from .foreign import Tail
from .guards import is_atom, is_binary, is_function, is_integer, is_pair, need_map
from .inspection import inspect
from .values import (
    MISSING,
    Atom,
    Struct,
    Term,
    binary,
    changed,
    key,
    raw,
    tuple_of,
    unkey,
)


def concat(left: Term, right: Term) -> Term:
    if not (is_binary(left) and is_binary(right)):
        raise argument_error("construction of binary failed: expected a binary")
    return join_binaries([left, right])


def cons(head: Term, tail: Term) -> list[Term]:
    if not isinstance(tail, list):
        raise NotPorted("an improper list")
    return [head, *tail]


def append(left: Term, right: Term) -> Term:
    if not isinstance(left, list) or (left and isinstance(left[-1], Tail)):
        raise argument_error()
    if left and not isinstance(right, list):
        raise NotPorted("an improper list")
    return left + right if left else right


def difference(left: Term, right: Term) -> list[Term]:
    """`left -- right`: each item of `right` removes its first occurrence."""
    if not (isinstance(left, list) and isinstance(right, list)):
        raise argument_error()
    unwanted = Counter(map(key, right))
    kept = []
    for item in left:
        unwanted[key(item)] -= 1
        if unwanted[key(item)] < 0:
            kept.append(item)
    return kept


def length(items: Term) -> int:
    if not isinstance(items, list):
        raise bad_argument(1, "not a list")
    return len(items)


def _nonempty(items: Term) -> list[Term]:
    if not (isinstance(items, list) and items):
        raise bad_argument(1, "not a nonempty list")
    return items


def hd(items: Term) -> Term:
    return _nonempty(items)[0]


def tl(items: Term) -> list[Term]:
    return _nonempty(items)[1:]


def tuple_size(elements: Term) -> int:
    if not isinstance(elements, tuple):
        raise bad_argument(1, "not a tuple")
    return len(elements)


def elem(elements: Term, index: Term) -> Term:
    add(index, 1)  # Erlang counts from one, so an index that is no number is an ArithmeticError.
    if not isinstance(elements, tuple):
        raise bad_argument(2, "not a tuple")
    if not (is_integer(index) and 0 <= index < len(elements)):
        raise bad_argument(1, "out of range")
    return elements[index]


def put_elem(elements: Term, index: Term, value: Term) -> Term:
    elem(elements, index)
    return tuple_of((*elements[:index], value, *elements[index + 1 :]))


def byte_size(value: Term) -> int:
    if not is_binary(value):
        raise bad_argument(1, "not a bitstring")
    return len(raw(value))


def binary_part(value: Term, start: Term, size: Term) -> Term:
    if not (is_binary(value) and is_integer(start) and is_integer(size)):
        raise argument_error()
    first, last = sorted((start, start + size))
    if first < 0 or last > len(raw(value)):
        raise argument_error()
    return binary(raw(value)[first:last])


def map_size(mapping: Term) -> int:
    return len(need_map(mapping))


def is_map_key(mapping: Term, name: Term) -> bool:
    return key(name) in need_map(mapping)


def has_key(value: Term, name: Term) -> TypeGuard[Term]:
    """Whether `value` matches `%{^name => _}`."""
    return isinstance(value, dict) and key(name) in value


def lookup(value: Term, name: Term) -> Term:
    """What `%{^name => found}` binds, or MISSING."""
    return value.get(key(name), MISSING) if isinstance(value, dict) else MISSING


def update(mapping: Term, changes: dict[Term, Term]) -> Term:
    """`%{mapping | changes}`"""
    for name in changes:
        if name not in need_map(mapping):
            raise key_error(unkey(name), mapping)
    return changed(mapping, changes)


def field(value: Term, *names: str) -> Term:
    """`value.name`, or with more names `value.name.inner`"""
    for name in names:
        value = _field(value, name)
    return value


def _field(value: Term, name: str) -> Term:
    if isinstance(value, dict) and Atom(name) in value:
        return value[Atom(name)]
    if isinstance(value, Atom):
        # Elixir takes this for a call, which only a module can answer.
        function = f"{inspect(value)}.{name}/0"
        if not function.startswith(":"):
            raise NotPorted(function)
        wording = f"function {function} is undefined (module {inspect(value)} is not available)"
        raise failure("UndefinedFunctionError", message=wording)
    if isinstance(value, dict):
        raise key_error(Atom(name), value)
    raise not_a_map(name, value, inspect(value))


def keyword_find(options: list[Term], name: Term) -> Term:
    """The first value under `name`, or MISSING."""
    for item in options:
        if isinstance(item, tuple) and item and item[0] is name:
            if not is_pair(item):
                raise failure("CaseClauseError", term=item)
            return item[1]
    return MISSING


def get(container: Term, name: Term, default: Term = None) -> Term:
    """`container[name]`"""
    if isinstance(container, Struct):
        raise failure(
            "UndefinedFunctionError",
            message=f"function {container.module_name}.fetch/2 is undefined "
            f"({container.module_name} does not implement the Access behaviour)",
        )
    if isinstance(container, dict):
        return container.get(key(name), default)
    if container is None:
        return default
    require(isinstance(container, list))
    if not is_atom(name):
        raise argument_error(
            f"the Access calls for keywords expect the key to be an atom, got: {inspect(name)}"
        )
    found = keyword_find(container, name)
    return default if found is MISSING else found


def call(function: Term, *arguments: Term) -> Term:
    """`function.(arguments)`"""
    if not callable(function):
        raise failure("BadFunctionError", term=function)
    # Reading a signature is slow, and the code object settles nearly every call.
    code = getattr(function, "__code__", None)
    if not (code and code.co_argcount == len(arguments)) and not is_function(
        function, len(arguments)
    ):
        raise failure("BadArityError", function=function, args=list(arguments))
    return function(*arguments)


def apply(function: Term, arguments: Term) -> Term:
    length(arguments)
    return call(function, *arguments)


def identity(value: Term) -> Term:
    return value


def throw(value: Term) -> NoReturn:
    raise Thrown(value)


def exit_with(reason: Term) -> NoReturn:
    raise Exited(reason)
