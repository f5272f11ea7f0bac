"""Elixir's operators: Python's own where the operands make them mean the same, else `ex`'s."""

from typing import NamedTuple

from oban2ojs import ir
from oban2ojs.emit.python import syntax as py
from oban2ojs.emit.python.scope import Scope
from oban2ojs.emit.python.syntax import Expr, call
from oban2ojs.ir.facts import COMPARISONS, kind_of
from oban2ojs.passes import operators as native
from oban2ojs.stdlib import library

_PYTHON = native.Target(
    has_big_integers=True, mixes_numbers=True, orders_by_bytes=False, compares_collections=True
)
_DISPLAYS = (ir.Literal, ir.Atom, ir.ListOf, ir.TupleOf, ir.MapOf, ir.Closure)


class Operand(NamedTuple):
    code: Expr
    value: ir.Expr | None = None  # None if nothing is known about it
    is_integer: bool = False  # by a test that has passed

    @property
    def type(self) -> ir.Kind:
        if self.is_integer:
            return ir.Kind.INTEGER
        return kind_of(self.value) if self.value else ir.Kind.ANY


def library_function(scope: Scope, target: ir.Ref) -> Expr:
    function = library.entry(target)
    if function.python_module == "ex":
        return scope.file.ex(function.python_name)
    return py.Attribute(scope.file.module(function.python_module), function.python_name)


def operation(scope: Scope, operator: str, left: Operand, right: Operand) -> Expr:
    if opposite := native.negated(operator):
        return py.negation(operation(scope, opposite, left, right))
    return _native(scope, operator, left, right) or call(
        library_function(scope, ir.Ref("Kernel", operator, 2)), left.code, right.code
    )


def _native(scope: Scope, operator: str, left: Operand, right: Operand) -> Expr | None:
    if operator == "in":
        return _membership(scope, left, right)
    is_native = native.is_native(_PYTHON, operator, left.type, right.type)
    if operator not in COMPARISONS:
        return py.Arithmetic(left.code, operator, right.code) if is_native else None
    # A linter takes a comparison of two constants, or of a name with itself, for a slip.
    if isinstance(left.value, _DISPLAYS) and isinstance(right.value, _DISPLAYS):
        return None
    if left.code == right.code:
        return None
    if operator not in ("==", "==="):
        return py.Comparison(left.code, operator, right.code) if is_native else None
    if left.type is ir.Kind.BOOLEAN and right.code == py.TRUE:
        return left.code
    test = _equality(scope, operator, left, right) or _equality(scope, operator, right, left)
    return py.Comparison(left.code, test, right.code) if test else None


def _equality(scope: Scope, operator: str, other: Operand, known: Operand) -> str | None:
    if known.value is None:
        return None
    # A type checker refuses to compare values that it can see are never equal.
    if other.type not in (ir.Kind.ANY, known.type) or isinstance(other.value, _DISPLAYS):
        return None
    operand = native.describe(scope.known.origin(known.value))
    if not operand.is_constant:
        operand = operand._replace(type=known.type)
    found = native.equality(_PYTHON, operator, other.type, operand)
    return found and {"identical": "is", "equal": "=="}[found]


def _membership(scope: Scope, item: Operand, collection: Operand) -> Expr | None:
    listed = collection.value and scope.known.origin(collection.value)
    if not isinstance(listed, ir.ListOf) or listed.tail or not listed.items:
        return None
    if all(_is_exact(member, item) for member in listed.items):
        return py.Comparison(item.code, "in", collection.code)
    return None


def _is_exact(member: ir.Expr, item: Operand) -> bool:
    match member:
        case ir.Atom() | ir.Literal(str() | None):
            return item.type in (ir.Kind.ANY, kind_of(member))
    return kind_of(member) is item.type is ir.Kind.INTEGER


def within(scope: Scope, item: Operand, first: Expr, last: Expr) -> Expr:
    between = py.Between(first, item.code, last)
    if item.type is ir.Kind.INTEGER:
        return between
    return py.all_of([call(scope.file.ex("is_integer"), item.code), between])
