"""MapSet's functions as the methods of `model.Set`."""

from functools import partial

from oban2ojs import ir
from oban2ojs.emit.go import holding
from oban2ojs.emit.go import syntax as go
from oban2ojs.emit.go.scope import Scope
from oban2ojs.ir import types as ty

# By function: the method, what it gives, and whether its operand is another set.
_METHODS: dict[str, tuple[str, str, bool]] = {
    "member?": ("Has", go.BOOL, False),
    "put": ("With", holding.SET, False),
    "delete": ("Without", holding.SET, False),
    "size": ("Len", go.INT, False),
    "to_list": ("Items", go.LIST, False),
    "union": ("Union", holding.SET, True),
    "intersection": ("Intersection", holding.SET, True),
    "difference": ("Difference", holding.SET, True),
    "disjoint?": ("IsDisjoint", go.BOOL, True),
    "equal?": ("Equal", go.BOOL, True),
}


def library_call(scope: Scope, node: ir.LibraryCall) -> go.Expr | None:
    """None, with nothing evaluated, if the library must be called."""
    match node.target.name, node.args:
        case "new", ():
            return go.call("model.NewSet", type=holding.SET, pure=True)
        case "new", (ir.ListOf(items, None),):
            given = scope.ordered(partial(scope.typed, item) for item in items)
            return go.call("model.NewSet", *given, type=holding.SET, pure=True)
        case "new", (items,) if holding.item_of(scope.holder(items.type)):
            listed = scope.converted(items, scope.holder(items.type))
            return go.call("model.SetOf", listed, type=holding.SET, pure=True)
        case name, (whole, *others) if name in _METHODS and whole.type is ty.MAP_SET:
            method, result, takes_set = _METHODS[name]
            if takes_set and others[0].type is not ty.MAP_SET:
                return None
            operands = [partial(scope.converted, whole, holding.SET)]
            operands += (
                partial(scope.given, one, holding.SET if takes_set else go.ANY) for one in others
            )
            receiver, *given = scope.ordered(operands)
            return go.Call(go.Postfix(receiver, f".{method}"), given, result, pure=True)
    return None
