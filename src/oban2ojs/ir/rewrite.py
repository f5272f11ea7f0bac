"""Making new IR from old. No node is changed, and one with nothing new inside is kept."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from oban2ojs import ir
from oban2ojs.ir import types as ty
from oban2ojs.ir.facts import NODES, Node

_Parent = TypeVar("_Parent", bound="Node | ir.Function")
_Value = TypeVar("_Value", bound=ir.Expr)
_OPPOSITES = {"==": "!=", "===": "!==", "<": ">=", ">": "<="}
_OPPOSITES |= {opposite: operator for operator, opposite in _OPPOSITES.items()}


def map_children(node: _Parent, change: Callable[[Any], Node]) -> _Parent:
    """The node with each of its children put through `change`."""

    def visit(value: Any) -> Any:
        if type(value) is not tuple:
            return change(value) if type(value) in NODES else value
        items = [visit(item) for item in value]
        return value if all(a is b for a, b in zip(items, value, strict=True)) else tuple(items)

    if isinstance(node, ir.Var | ir.Constant):
        return node
    changes = {name: new for name, old in vars(node).items() if (new := visit(old)) is not old}
    return replace(node, **changes) if changes else node


def rewrite(node: _Parent, change: Callable[[Any], Node]) -> _Parent:
    """Puts everything inside the node through `change`, from the leaves up."""
    return map_children(node, lambda child: change(rewrite(child, change)))


def with_type(value: _Value, type: ty.Type) -> _Value:
    """Gives a type to an expression that was just made."""
    value.type = type
    return value


def negation(test: ir.Expr) -> ir.Expr:
    match test:
        case ir.Not(operand):
            return operand
        case ir.Literal(value):
            return ir.Literal(not value)
        case ir.Binary(operator, left, right) if operator in _OPPOSITES:
            return ir.Binary(_OPPOSITES[operator], left, right)
    return ir.Not(test)


def not_loaded() -> ir.MapOf:
    """What an association holds in a new struct. Elixir fills in its fields when it gets one."""
    return ir.MapOf((), ty.NOT_LOADED.name)
