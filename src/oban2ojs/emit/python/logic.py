"""Prints comparisons, other operators, truth and `||`."""

from oban2ojs import ir
from oban2ojs.emit.python import expressions as printer
from oban2ojs.emit.python import library_calls, shapes, strings
from oban2ojs.emit.python import syntax as py
from oban2ojs.emit.python.operators import (
    DISPLAYS,
    operation,
    within,
)
from oban2ojs.emit.python.scope import Scope
from oban2ojs.emit.python.syntax import Expr, call
from oban2ojs.ir import types as ty
from oban2ojs.ir.facts import kind_of
from oban2ojs.passes.fallbacks import is_harmless
from oban2ojs.passes.guards import bounds, tested_integers

_ORDERS = {"gt": "after?", "lt": "before?"}

_MAY_COUNT = (ir.Kind.INTEGER, ir.Kind.ANY)
_EQUALITIES = ("==", "===", "!=", "!==")


def binary(scope: Scope, value: ir.Binary) -> Expr:
    operator, left, right = value.operator, value.left, value.right
    if operator == "<>" and all(map(scope.is_text, parts := strings.concatenated(value))):
        return printer.interpolation(scope, strings.pieces(parts))
    if operator == "++" and scope.is_list(left) and scope.is_list(right):
        return py.List([*_spread(scope, left), *_spread(scope, right)])
    is_plain = isinstance(left, ir.Var | ir.Narrowed | ir.JobField) and kind_of(left) in _MAY_COUNT
    if operator == "in" and is_plain and (ends := bounds(right)):
        return within(scope, printer.operand(scope, left), *printer.expressions(scope, ends))
    if operator in _EQUALITIES and (test := _equality(scope, left, right)):
        return py.negation(test) if operator[0] == "!" else test
    if operator in (*_EQUALITIES, "in"):
        _compare_with(scope, right, left)
        _compare_with(scope, left, right)
    return operation(scope, operator, printer.operand(scope, left), printer.operand(scope, right))


def _equality(scope: Scope, left: ir.Expr, right: ir.Expr) -> Expr | None:
    """A plainer way to ask it, if there is one."""
    match left, right:
        case ir.LibraryCall((module, "compare", 2), both), ir.Atom(order) if order in _ORDERS:
            if module in library_calls.CALENDARS:
                return printer.expression(
                    scope, ir.LibraryCall(ir.Ref(module, _ORDERS[order], 2), both)
                )
        case ir.Field() | ir.PortCall(), ir.Literal(None):
            return is_nil(scope, left)
    return None


def _compare_with(scope: Scope, written: ir.Expr, other: ir.Expr) -> None:
    """An atom is printed as a member of the enum that it is compared with."""
    for one in written.items if isinstance(written, ir.ListOf) else [written]:
        if isinstance(one, ir.Atom):
            scope.wanted[one] = scope.sight.hint(other)


def conjunction(scope: Scope, left: ir.Expr, right: ir.Expr) -> Expr:
    first, outer = printer.expression(scope, left), scope.integers
    scope.integers = outer.union(tested_integers(left))
    second = printer.expression(scope, right)
    scope.integers = outer
    return py.all_of([first, second])


def default(scope: Scope, first: ir.Expr, fallback: ir.Expr) -> Expr:
    if _has_plain_truth(scope.type(first), fallback):
        return py.any_of(printer.expressions(scope, (first, fallback)))
    is_read = isinstance(first, ir.Var | ir.Narrowed)
    if is_read and not shapes.may_be(scope.type(first), ty.FALSE):
        return py.Choice(truth(scope, first), *printer.expressions(scope, (first, fallback)))
    if is_harmless(scope.known, first, fallback):
        values = [fallback]
        while isinstance(first, ir.Default | ir.OrElse) and is_harmless(
            scope.known, first.value, first.fallback
        ):
            values.insert(0, first.fallback)
            first = first.value
        return call(scope.file.ex("or_else"), *printer.expressions(scope, [first, *values]))
    code = printer.expression(scope, first)
    if is_read:
        test, otherwise = truth(scope, first), printer.expression(scope, fallback)
        if scope.is_boolean(first):
            return py.any_of([test, otherwise])
        return py.Choice(test, code, otherwise)
    later = ir.Closure((), (ir.Return(fallback),))
    return call(scope.file.ex("or_call"), code, printer.closure(scope, later, "fallback"))


def _has_plain_truth(type: ty.Type, fallback: ir.Expr) -> bool:
    """Whether Python's `or` will do: it also replaces "", 0 and [], unless by the same."""
    match fallback:
        case ir.Literal(str("")):
            same: ty.Type = ty.TEXT
        case ir.Literal(int(0) as zero) if zero is not False:
            same = ty.INTEGER
        case ir.ListOf((), None):
            same = shapes.ANY_LIST
        case ir.MapOf((), None):
            same = ty.Dict(ty.ANY, ty.ANY)
        case _:
            same = ty.NEVER
    return shapes.each(
        type, lambda case: shapes.is_never_empty(case) or shapes.is_a(case, ty.NIL, ty.FALSE, same)
    )


def _spread(scope: Scope, items: ir.Expr) -> list[Expr]:
    if isinstance(items, ir.ListOf) and items.tail is None:
        return printer.spread(scope, items.items)
    return [py.Unpacked(printer.expression(scope, items))]


def truth(scope: Scope, value: ir.Expr, strict: bool = False) -> Expr:
    type = scope.type(value)
    if scope.is_boolean(value):
        return printer.expression(scope, value)
    if strict or isinstance(value, ir.Literal | ir.Atom):
        return call(
            scope.file.ex("boolean" if strict else "truthy"), printer.expression(scope, value)
        )
    if shapes.is_a(type, ty.BOOLEAN, ty.NIL):
        return py.Comparison(printer.expression(scope, value), "is", py.TRUE)
    if shapes.may_be(type, ty.FALSE) or isinstance(value, DISPLAYS):
        return call(scope.file.ex("truthy"), printer.expression(scope, value))
    return py.negation(is_nil(scope, value))


def is_nil(scope: Scope, value: ir.Expr) -> Expr:
    code = printer.natively(scope, value)
    if isinstance(code, py.Comprehension | py.List | py.Dict | py.Tuple | py.Literal | py.Strings):
        return call(scope.file.ex("is_nil"), code)
    scope.sight.test(value, ty.NIL)
    return py.Comparison(code, "is", py.NONE)
