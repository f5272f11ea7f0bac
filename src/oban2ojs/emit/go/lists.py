"""The list functions that are Go's own, for a list that is held as a slice."""

from functools import partial

from oban2ojs import ir
from oban2ojs.emit.go import holding, logic, values
from oban2ojs.emit.go import syntax as go
from oban2ojs.emit.go.operators import SHORT_LIST
from oban2ojs.emit.go.scope import Scope
from oban2ojs.ir import facts
from oban2ojs.ir import types as ty
from oban2ojs.passes.inference import lattice
from oban2ojs.passes.inference.operator_types import constant_integer

_STRINGS = holding.slice_of(go.STRING)


def library_call(scope: Scope, node: ir.LibraryCall) -> go.Expr | None:
    """None, with nothing evaluated, if the library must be called."""
    items, *others = node.args
    held = scope.holder(items.type)
    is_slice = bool(holding.item_of(held))
    match node.target[:2], others:
        case ("Kernel", "length"), [] if is_slice:
            return length(scope.listed(items))
        case ("Enum", "count"), []:
            return length(walked(scope.listed(items)))
        case ("Enum", "empty?"), []:
            return go.Binary("==", length(walked(scope.listed(items))), values.scalar(0))
        case ("Enum", "any?"), [] if _are_truthy(items.type):
            return go.Binary(">", length(scope.listed(items)), values.scalar(0))
        case ("Enum", "sort"), [] if holding.item_of(held) in (go.STRING, go.INT):
            each = go.call("slices.Values", scope.converted(items, held), pure=True)
            return go.call("slices.Sorted", each, type=held, pure=True)
        case ("Enum", "join"), [ir.Literal(str(between))] if held == _STRINGS:
            given = [scope.converted(items, held), values.string(between)]
            return go.call("strings.Join", *given, type=go.STRING, pure=True)
        case ("Enum", "chunk_every"), [size] if (
            _is_typed(held) and (constant_integer(size) or 0) > 0
        ):
            operands = (partial(scope.converted, *one) for one in ((items, held), (size, go.INT)))
            chunks = go.call("slices.Chunk", *scope.ordered(operands), pure=True)
            return go.call("slices.Collect", chunks, type=holding.slice_of(held), pure=True)
    return None


def operation(scope: Scope, node: ir.Binary) -> go.Expr | None:
    left, right = (scope.holder(side.type) for side in (node.left, node.right))
    match node:
        case ir.Binary("==" | "===" | "!=" | "!==", items, ir.ListOf((), None)) if holding.item_of(
            left
        ):
            test = go.Binary("==", length(scope.listed(items)), values.scalar(0))
            return test if node.operator.startswith("=") else logic.negate(test)
        case ir.Binary("++") if holding.item_of(held := scope.holder(node.type)) and held in (
            left,
            right,
        ):
            if isinstance(node.left.type, ty.List) and isinstance(node.right.type, ty.List):
                both = (partial(scope.converted, side, held) for side in (node.left, node.right))
                return go.call("slices.Concat", *scope.ordered(both), type=held, pure=True)
        case ir.Binary("in", item, ir.ListOf(listed, None)) if left in (go.STRING, go.INT):
            if (
                len(listed) > SHORT_LIST
                and holding.item_of(right) == left
                and facts.is_pure(node.right)
            ):
                given = [scope.converted(node.right, right), scope.converted(item, left)]
                return go.call("slices.Contains", *given, type=go.BOOL, pure=True)
    return None


def _are_truthy(items: ty.Type) -> bool:
    return isinstance(items, ty.List) and lattice.falsy(items.item) == ty.NEVER


def _is_typed(held: str) -> bool:
    return isinstance(held, holding.Slice)


def walked(items: go.Expr) -> go.Expr:
    """An association as a slice, which fails as Elixir does if it was not loaded."""
    if isinstance(items.type, holding.Many):
        return go.Call(go.Postfix(items, ".All"), [], holding.slice_of(items.type.item))
    return items


def length(items: go.Expr) -> go.Expr:
    if holding.item_of(items.type):
        return go.call("len", items, type=go.INT, pure=True)
    return go.call("ex.EnumCount", holding.term(items), type=go.INT)
