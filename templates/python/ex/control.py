"""Elixir's forms that Python has no syntax for: literals, guards, rescue and deep recursion."""

import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from functools import wraps
from typing import NamedTuple, ParamSpec, TypeVar

from .errors import NotPorted, rescued
from .gate import current_run, stop_if_done
from .guards import truthy
from .kernel import cons
from .values import Atom, Term, new_struct, pair

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")

# The defaults of parameters. Like every value, they must never be changed.
EMPTY_LIST: Term = []
EMPTY_MAP: Term = {}

# Python allows 1,000 frames on a stack. The rest is left for ports and the library.
_FRAMES_PER_STACK = 700
# Roughly what a stack takes, and more for each item of a list, as `[head | tail]` copies the tail.
_BYTES_PER_STACK = 500_000
_BYTES_PER_ITEM = 3000
_MOST_BYTES = 1_000_000_000
_held_bytes: ContextVar[int] = ContextVar("held_bytes", default=0)


def keywords(**entries: Term) -> Term:
    """`[a: 1, b: 2]`"""
    return [pair(Atom(name), value) for name, value in entries.items()]


def struct_type(name: str, fields: str) -> Callable[..., Term]:
    """`%Name{...}` as a function of keyword arguments. The fields that are not given are nil."""
    blank = dict.fromkeys(fields.split())
    return lambda **given: new_struct(name, **blank | given)


def or_else(*values: Term) -> Term:
    """`a || b`. Python's `or` would also replace 0, "" and []."""
    return next(filter(truthy, values), values[-1])


def or_call(value: Term, fallback: Callable[[], Term]) -> Term:
    """`value || fallback.()`"""
    return value if truthy(value) else fallback()


def own(value: Term) -> Term:
    """A copy of a list, which a loop may then change in place instead of copying it each round."""
    return value.copy() if isinstance(value, list) else value


def push(head: Term, tail: Term) -> Term:
    """`[head | tail]`, made by changing a list that came from `own`."""
    if not isinstance(tail, list):
        return cons(head, tail)
    tail.insert(0, head)
    return tail


def holds(guard: Callable[..., bool]) -> bool:
    """A guard, which is false if it raises."""
    try:
        return guard()
    except rescue():
        return False


def raising(hole: NotPorted) -> Term:
    """Stands where untranslated code would give a value."""
    raise hole


class _NeverRaised(Exception):
    pass


def rescue(*modules: str) -> type[Exception]:
    """For `except`: takes the exceptions of these Elixir modules, or any if none is named."""
    failure = sys.exception()
    if not isinstance(failure, Exception):
        return _NeverRaised
    name = rescued(failure).module_name
    return Exception if name in modules or not modules else _NeverRaised


class _TailCall(NamedTuple):
    function: Term
    arguments: tuple[Term, ...]


def tail_call(function: Callable[..., object], *arguments: Term) -> Term:
    """Returned by one `recursive` function to hand over to another without using the stack."""
    return _TailCall(function, arguments)


def recursive(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """Lets a function recurse as Elixir's do, far past Python's limit.

    Raising that limit would let one job crash the whole process. Instead, a call that finds its
    stack nearly full goes on in a new thread, and waits for it.
    """

    @wraps(function)
    def run(*arguments: _Parameters.args, **named: _Parameters.kwargs) -> Term:
        if _stack_is_full():
            return _on_new_stack(lambda: run(*arguments, **named), arguments)
        result: Term = function(*arguments, **named)
        while isinstance(result, _TailCall):
            result = result.function.__wrapped__(*result.arguments)
        return result

    return run


def _stack_is_full() -> bool:
    try:
        sys._getframe(_FRAMES_PER_STACK)
    except ValueError:
        return False
    return True


def _on_new_stack(work: Callable[[], Term], arguments: tuple[object, ...]) -> Term:
    items = sum(len(argument) for argument in arguments if isinstance(argument, list))
    held = _held_bytes.get() + _BYTES_PER_STACK + items * _BYTES_PER_ITEM
    if held > _MOST_BYTES:
        raise NotPorted("recursion this deep")
    context = copy_context()
    context.run(_held_bytes.set, held)
    with ThreadPoolExecutor(max_workers=1) as thread:
        try:
            outcome = thread.submit(context.run, current_run().in_this_thread, work)
        except RuntimeError as refusal:
            raise NotPorted("recursion this deep") from refusal
    stop_if_done()
    if failure := outcome.exception():
        # Nobody can read a traceback of a million frames.
        raise failure.with_traceback(None)
    return outcome.result()
