"""Turns calls that are nested too deeply for one line into statements that read top to bottom."""

import re

from oban2ojs.emit.go import layout, literals
from oban2ojs.emit.go import syntax as go

# What a statement may take of a line, leaving room for its indentation and for `name := `.
_LONGEST_STATEMENT = 80
_SHORTEST_STAGE = 32
_WRAPPERS = ("ex.Stoppable", "ex.Trampoline")
_FETCHES = re.compile(
    r"(?:get|list|fetch|find|load|build|create|parse|to)_(?!by_|or_)"
    r"([a-z0-9_]+?)(?:_(?:by|for|from|in|or|with)_.*)?"
)


def result_name(function: str) -> str:
    """A name for what a function gives: `get_user_by_id` gives `user`."""
    fetched = _FETCHES.fullmatch(function)
    return literals.unexported(fetched[1]) if fetched else "result"


def unnest(value: go.Expr) -> list[go.Define]:
    """Moves leading arguments out of `value`, into the definitions that must run before it."""
    stages: list[go.Define] = []
    call = _unwrapped(value)
    if not isinstance(call, go.Call) or call.pairs_from is not None:
        return stages
    for position, argument in enumerate(call.arguments):
        if go.is_pure(argument):
            continue
        inner = _unwrapped(argument)
        if layout.fits(value, _LONGEST_STATEMENT) or not (
            isinstance(inner, go.Call) and inner.gives
        ):
            break
        if layout.fits(argument, _SHORTEST_STAGE):
            break
        stages += unnest(argument)
        variable = call.arguments[position] = go.Variable(inner.gives, argument.type)
        stages.append(go.Define([variable], argument))
    return stages


def _unwrapped(value: go.Expr) -> go.Expr:
    match value:
        case go.Call(function=go.Name(text=name), arguments=[*_, inner]) if name in _WRAPPERS:
            return inner
        case go.Composite(items=[inner]) | go.Not(operand=inner) if value.type[0] != "*":
            return _unwrapped(inner)
    return value
