"""Type tests, truthiness, and the checks that library functions make of their arguments."""

from inspect import signature
from typing import TypeGuard

from .errors import EXCEPTION, NotPorted, argument_error, bad_argument, failure, require
from .values import MISSING, STRUCT, Atom, Struct, Term


def truthy(value: Term) -> bool:
    """Only nil and false are false: 0, "" and [] are true."""
    return value is not None and value is not False


def boolean(value: Term, operator: str = "and") -> bool:
    """The left side of `and` or `or`."""
    if not isinstance(value, bool):
        raise failure("BadBooleanError", term=value, operator=Atom(operator))
    return value


def negation(value: Term) -> bool:
    if not isinstance(value, bool):
        raise argument_error()
    return not value


def is_nil(value: Term) -> bool:
    return value is None


def is_boolean(value: Term) -> bool:
    return isinstance(value, bool)


def is_atom(value: Term) -> bool:
    return value is None or isinstance(value, Atom | bool)


def is_integer(value: Term) -> TypeGuard[Term]:
    return type(value) is int


def is_float(value: Term) -> bool:
    return type(value) is float


def is_number(value: Term) -> bool:
    return type(value) is int or type(value) is float


def is_binary(value: Term) -> bool:
    return isinstance(value, str | bytes)


def is_list(value: Term) -> bool:
    return isinstance(value, list)


def is_tuple(value: Term) -> bool:
    return isinstance(value, tuple)


def is_map(value: Term) -> bool:
    return isinstance(value, dict)


def is_struct(value: Term, name: Term = MISSING) -> bool:
    if name is not MISSING and not is_atom(name):
        raise argument_error()
    return isinstance(value, Struct) and (name is MISSING or value[STRUCT] is name)


def is_non_struct_map(value: Term) -> bool:
    return isinstance(value, dict) and not is_atom(value.get(STRUCT, 0))


def is_exception(value: Term, name: Term = MISSING) -> bool:
    return is_struct(value, name) and value.get(EXCEPTION) is True


def is_function(value: Term, arity: Term = MISSING) -> bool:
    if arity is MISSING:
        return callable(value)
    if not is_integer(arity):
        raise bad_argument(2, "not an integer")
    if arity < 0:
        raise bad_argument(2, "out of range")
    if not callable(value):
        return False
    try:
        signature(value).bind(*range(arity))
    except TypeError:
        return False
    return True


def is_pair(value: Term) -> bool:
    return isinstance(value, tuple) and len(value) == 2


def is_keyword(value: Term) -> bool:
    return isinstance(value, list) and all(is_pair(item) and is_atom(item[0]) for item in value)


def need_map(value: Term) -> dict[Term, Term]:
    if not isinstance(value, dict):
        raise failure("BadMapError", term=value)
    return value


def need_text(value: Term) -> str:
    """A binary that is about to be read as characters."""
    if isinstance(value, bytes):
        raise NotPorted("a text function on a binary that is not UTF-8")
    require(isinstance(value, str))
    return str(value)


def need_options(value: Term, *known: str) -> dict[str, Term]:
    """A keyword list by name. An option that is not `known` must not be ignored silently."""
    require(isinstance(value, list | tuple) and is_keyword(list(value)))
    options = {str(name): item for name, item in reversed(value)}
    if unknown := sorted(options.keys() - known):
        raise NotPorted(f"the option :{unknown[0]}")
    return options
