"""Elixir's operators: Python's own where the operands make them mean the same, else `ex`'s."""

from typing import NamedTuple

from oban2ojs import ir
from oban2ojs.emit.python.scope import Scope
from oban2ojs.emit.python.syntax import (
    COMPARISON,
    PRODUCT,
    SUM,
    Code,
    all_of,
    call,
    comparison,
    negation,
)
from oban2ojs.ir.facts import type_of
from oban2ojs.stdlib import library

_NUMBERS = (ir.Type.INTEGER, ir.Type.FLOAT)
_ARITHMETIC = {"+": SUM, "-": SUM, "*": PRODUCT}
_DISPLAYS = (ir.Literal, ir.Atom, ir.ListOf, ir.TupleOf, ir.MapOf, ir.Closure)


class Operand(NamedTuple):
    code: Code
    value: ir.Expr | None = None  # None if nothing is known about it
    is_integer: bool = False  # by a test that has passed

    @property
    def type(self) -> ir.Type:
        if self.is_integer:
            return ir.Type.INTEGER
        return type_of(self.value) if self.value else ir.Type.ANY


def library_function(scope: Scope, target: ir.Ref) -> str:
    function = library.entry(target)
    if function.python_module == "ex":
        return scope.file.ex(function.python_name)
    return f"{scope.file.module(function.python_module)}.{function.python_name}"


def operation(scope: Scope, operator: str, left: Operand, right: Operand) -> Code:
    if operator in ("!=", "!=="):
        return negation(operation(scope, "=" + operator[1:], left, right))
    return _native(scope, operator, left, right) or call(
        library_function(scope, ir.Ref("Kernel", operator, 2)), left.code, right.code
    )


def _native(scope: Scope, operator: str, left: Operand, right: Operand) -> Code | None:
    integers = left.type is right.type is ir.Type.INTEGER
    if operator in _ARITHMETIC and integers:
        level = _ARITHMETIC[operator]
        return Code(f"{left.code.at(level)} {operator} {right.code.at(level + 1)}", level)
    if operator == "in":
        return _membership(scope, left, right)
    # A linter takes a comparison of two constants, or of a name with itself, for a slip.
    if isinstance(left.value, _DISPLAYS) and isinstance(right.value, _DISPLAYS):
        return None
    if left.code == right.code:
        return None
    if operator in ("==", "==="):
        if left.type is ir.Type.BOOLEAN and right.code.text == "True":
            return left.code
        strict = operator == "==="
        test = _equality(scope, left, right, strict) or _equality(scope, right, left, strict)
        return comparison(left.code, test, right.code) if test else None
    if operator in ("<", "<=", ">", ">=") and left.type in _NUMBERS and right.type in _NUMBERS:
        return comparison(left.code, operator, right.code)
    return None


def _equality(scope: Scope, other: Operand, known: Operand, strict: bool) -> str | None:
    """The operator that compares any `other` with `known` as Elixir does."""
    if known.value is None:
        return None
    # A type checker refuses to compare values that it can see are never equal.
    if other.type not in (ir.Type.ANY, known.type) or isinstance(other.value, _DISPLAYS):
        return None
    match scope.origin(known.value):
        case ir.Atom() | ir.Literal(None | bool()):
            return "is"
        case ir.ListOf((), None) | ir.MapOf((), None):
            return "=="
        # In Python 1 == 1.0 == True, and 0 == 0.0 == False.
        case ir.Literal(int(number) | float(number)) if not strict and number not in (0, 1):
            return "=="
    is_exact = known.type is ir.Type.STRING or (known.type in _NUMBERS and other.type is known.type)
    return "==" if is_exact else None


def _membership(scope: Scope, item: Operand, collection: Operand) -> Code | None:
    listed = collection.value and scope.origin(collection.value)
    if not isinstance(listed, ir.ListOf) or listed.tail or not listed.items:
        return None
    if all(_is_exact(member, item) for member in listed.items):
        return comparison(item.code, "in", collection.code)
    return None


def _is_exact(member: ir.Expr, item: Operand) -> bool:
    match member:
        case ir.Atom() | ir.Literal(str() | None):
            return item.type in (ir.Type.ANY, type_of(member))
    return type_of(member) is item.type is ir.Type.INTEGER


def within(scope: Scope, item: Operand, first: Code, last: Code) -> Code:
    between = Code(f"{first.text} <= {item.code.text} <= {last.text}", COMPARISON)
    if item.type is ir.Type.INTEGER:
        return between
    return all_of([call(scope.file.ex("is_integer"), item.code), between])
