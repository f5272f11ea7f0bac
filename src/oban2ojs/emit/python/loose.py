"""Which variables a type checker cannot type by itself."""

from oban2ojs import ir
from oban2ojs.emit.python import hints, shapes
from oban2ojs.emit.python.hints import Hint
from oban2ojs.emit.python.sight import Sight
from oban2ojs.ir.bindings import Binding
from oban2ojs.ir.facts import Node, children, kind_of
from oban2ojs.stdlib import library

# A type checker gives a variable all of its type from one of these, or none of it.
_WHOLE = ir.Call | ir.PortCall | ir.LibraryCall | ir.Checked | ir.Field | None
_SCALARS = (ir.Kind.BOOLEAN, ir.Kind.INTEGER, ir.Kind.FLOAT, ir.Kind.ATOM)


def needs_annotation(sight: Sight, hint: Hint, group: list[Binding]) -> bool:
    """For the bindings that share one name, and are to have this type."""
    first = group[0].value
    if hints.is_open(hint):
        return _shows_too_much(sight, group)
    if _is_mixed(sight, first):
        return True
    # A pattern's variable has only what the tests before it have left of the type.
    if first is None and len(hint) > 1 and any(value for _, value in group):
        return True
    if all(not var.mutable and isinstance(value, _WHOLE) for var, value in group):
        return False
    is_one_sort = len(hint) == 1 and not hint[0].args and hint[0] != hints.JSON
    return len(group) > 1 and not is_one_sort


def _shows_too_much(sight: Sight, group: list[Binding]) -> bool:
    """For a variable of no known type."""
    match first := group[0].value:
        case ir.Var() if sight.is_open_parameter(first):
            return False
        case ir.LibraryCall(target) if library.entry(target).result == "any":
            return False
        case ir.Call() | ir.PortCall() | ir.Field() if group[1:]:
            return not hints.is_open(sight.hint(first))
    return _is_loose(group)


def _is_loose(group: list[Binding]) -> bool:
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


def _is_mixed(sight: Sight, value: ir.Expr | ir.Pattern | None) -> bool:
    """Whether it has a list or a dict whose items show no one type."""
    match value:
        case ir.ListOf(items) if not shapes.keywords(value.type):
            parts = list(items)
        case ir.MapOf(entries, None) if not sight.has_class(value.type):
            parts = [item for _, item in entries]
        case ir.TupleOf(items):
            return any(isinstance(item, ir.Atom) or _is_mixed(sight, item) for item in items)
        case ir.Default(_, fallback) | ir.OrElse(_, fallback):
            return _is_mixed(sight, fallback)
        case _:
            return False
    is_nested = any(isinstance(part, ir.ListOf | ir.MapOf | ir.Atom) for part in parts)
    is_varied = len(set(map(sight.hint, parts))) != 1
    return is_varied or is_nested or any(_is_mixed(sight, part) for part in parts)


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
