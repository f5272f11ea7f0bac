"""Making new IR from old. No node is changed, and one with nothing new inside is kept."""

from collections.abc import Callable
from operator import is_
from typing import Any, TypeVar

from oban2ojs import ir
from oban2ojs.ir import types as ty
from oban2ojs.ir.facts import LEAVES, NODES, Node
from oban2ojs.ir.node import field_names, inner_fields

_Parent = TypeVar("_Parent", bound="Node | ir.Function")
_Node = TypeVar("_Node")
_Value = TypeVar("_Value", bound=ir.Expr)
_OPPOSITES = {"==": "!=", "===": "!==", "<": ">=", ">": "<="}
_OPPOSITES |= {opposite: operator for operator, opposite in _OPPOSITES.items()}


def changed(node: _Node, **changes: object) -> _Node:
    """As `dataclasses.replace`, which takes several times as long."""
    copy = object.__new__(type(node))
    for name in field_names(type(node)):
        setattr(copy, name, getattr(node, name))
    for name, value in changes.items():
        setattr(copy, name, value)
    return copy


def copied(node: _Node, change: Callable[[Any], object]) -> _Node:
    """A new node, in which each field that may hold others is put through `change`."""
    copy = changed(node)
    for name in inner_fields(type(node)):
        setattr(copy, name, change(getattr(node, name)))
    return copy


def map_children(node: _Parent, change: Callable[[Any], Node]) -> _Parent:
    """The node with each of its children put through `change`."""
    if type(node) in LEAVES:
        return node
    result = node
    for name in inner_fields(type(node)):
        old = getattr(node, name)
        if (new := _mapped(old, change)) is not old:
            result = changed(node) if result is node else result
            setattr(result, name, new)
    return result


def _mapped(value: Any, change: Callable[[Any], Node]) -> Any:
    if type(value) is not tuple:
        return change(value) if type(value) in NODES else value
    items = [_mapped(item, change) for item in value]
    return value if all(map(is_, items, value)) else tuple(items)


def rewrite(node: _Parent, change: Callable[[Any], Node]) -> _Parent:
    """Puts everything inside the node through `change`, from the leaves up."""
    return map_children(node, lambda child: change(rewrite(child, change)))


def with_type(value: _Value, type: ty.Type) -> _Value:
    """Gives a type to an expression that was just made."""
    value.type = type
    return value


def set_value(constant: Any, value: ir.Expr) -> None:
    """Changes a constant in place, since each read of it is the constant itself."""
    constant.value, constant.type = value, value.type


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
