"""Which variables a type checker cannot type by itself."""

from collections.abc import Callable

from oban2ojs import ir
from oban2ojs.ir.bindings import Binding
from oban2ojs.ir.facts import Node, children, kind_of

_SCALARS = (ir.Kind.BOOLEAN, ir.Kind.INTEGER, ir.Kind.FLOAT, ir.Kind.ATOM)


def is_loose(group: list[Binding]) -> bool:
    """Whether the type of a variable's first value would not do for all of them."""
    match group[0].value:
        case first if _is_untyped(first):
            return False
        case ir.Literal(None):
            return len(group) > 1
        case first if _holds_empty(first):
            return True
    kinds = [_scalar_kind(value) for _, value in group if not _is_untyped(value)]
    return len(kinds) > 1 and (len(set(kinds)) > 1 or None in kinds)


def is_mixed(value: ir.Expr | ir.Pattern | None, hint: Callable[[ir.Expr], object]) -> bool:
    """Whether it has a list or a map whose items show no one type."""
    match value:
        case ir.ListOf(items):
            parts = list(items)
        case ir.MapOf(entries, None):
            parts = [item for _, item in entries]
        case ir.TupleOf(items):
            return any(isinstance(item, ir.Atom) or is_mixed(item, hint) for item in items)
        case ir.Default(_, fallback) | ir.OrElse(_, fallback):
            return is_mixed(fallback, hint)
        case _:
            return False
    is_nested = any(isinstance(part, ir.ListOf | ir.MapOf | ir.Atom) for part in parts)
    return len(set(map(hint, parts))) != 1 or is_nested or any(is_mixed(one, hint) for one in parts)


def _holds_empty(value: Node | None) -> bool:
    if not isinstance(value, ir.ListOf | ir.MapOf | ir.TupleOf):
        return False
    parts = children(value)
    return not parts or any(map(_holds_empty, parts))


def _is_untyped(value: ir.Expr | ir.Pattern | None) -> bool:
    match value:
        case None | ir.Call() | ir.PortCall() | ir.Field() | ir.Apply() | ir.Hole():
            return True
        case ir.Binary(operator="+" | "-" | "*") | ir.LibraryCall(("Access" | "Map", "get", _)):
            return kind_of(value) is ir.Kind.ANY
    return False


def _scalar_kind(value: ir.Expr | ir.Pattern | None) -> ir.Kind | None:
    match value:
        case ir.Literal(str()) | ir.Interpolation():
            return ir.Kind.STRING
        case ir.Literal() | ir.Atom() | ir.Binary() | ir.Logic() | ir.Not() | ir.Truthy():
            return kind_of(value) if kind_of(value) in _SCALARS else None
    return None
