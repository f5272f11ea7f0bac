"""How library functions are declared and called."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeVar

from oban2ojs.elixir import values as v
from oban2ojs.elixir.evaluation import Evaluation
from oban2ojs.elixir.scope import Scope
from oban2ojs.model import terms as t

Builtin = Callable[..., v.Value]
_F = TypeVar("_F", bound=Builtin)

FUNCTIONS: dict[tuple[str, str], Builtin] = {}


class Context(NamedTuple):
    """The call being evaluated."""

    evaluator: Evaluation
    scope: Scope
    term: t.Term

    @property
    def unknown(self) -> v.Runtime:
        return v.Runtime(self.term)

    def apply(self, function: v.Value, *args: v.Value) -> v.Value:
        return self.evaluator.apply(function, list(args), self.term)

    def elements(self, value: v.Value) -> list[v.Value]:
        return v.elements(value, self.term)


def builtin(*names: str) -> Callable[[_F], _F]:
    """Declares a function that takes a `Context` and copes with partly known arguments."""

    def declare(function: _F) -> _F:
        for name in names:
            module, _, short = name.rpartition(".")
            FUNCTIONS[module or "Kernel", short] = function
        return function

    return declare


def exact(*names: str) -> Callable[[_F], _F]:
    """Declares a function of fully known arguments."""

    def declare(function: _F) -> _F:
        builtin(*names)(partial(_call_if_known, function))
        return function

    return declare


def _call_if_known(function: Builtin, context: Context, *args: v.Value) -> v.Value:
    for position, arg in enumerate(args):
        if isinstance(arg, v.Choice):
            before, after = args[:position], args[position + 1 :]
            if not v.is_known(after):
                break
            calls = [[*before, option, *after] for option in arg.options]
            lifted = partial(_call_if_known, function)
            return v.either([invoke(lifted, context, call) for call in calls], arg.condition)
    return function(*args) if v.is_known(args) and not v.any_withheld(args) else context.unknown


def invoke(function: Builtin, context: Context, args: list[v.Value]) -> v.Value:
    """Arguments of a number or a type that the function does not take give an unknown."""
    try:
        result = function(context, *args)
    except (TypeError, ValueError, ArithmeticError, LookupError):
        return context.unknown
    too_long = isinstance(result, str) and len(result) > v.MAX_TEXT
    too_big = isinstance(result, int) and result.bit_length() > 1024
    return context.unknown if too_long or too_big else result
