"""Lets a function of the library take Python's own times, and names in place of atoms."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from .conversion import elixir_times
from .values import Atom, Term, module

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")
_ATOMS = ("unit", "app", "key", "kind")


def plain(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """Only a keyword argument may be a name: a string in its position is refused, as in Elixir."""
    call: Callable[..., _Result] = function

    @wraps(function)
    def run(*arguments: _Parameters.args, **named: _Parameters.kwargs) -> _Result:
        atoms = {name: _atom(named[name]) for name in _ATOMS if name in named}
        return call(*map(elixir_times, arguments), **named | atoms)

    return run


def with_named_entry(function: Callable[[Term, Term, Term], Term]) -> Callable[..., Term]:
    """`put(values, paid=True)` is `put(values, Atom.paid, True)`."""

    @wraps(function)
    def run(values: Term, /, *entry: Term, **named: Term) -> Term:
        return function(values, *entry, *(one for k, v in named.items() for one in (Atom(k), v)))

    return run


def _atom(name: Term) -> Term:
    if not isinstance(name, str):
        return name
    return module(name) if name[:1].isupper() else Atom(name)
