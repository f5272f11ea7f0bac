"""Operators, and terms whose only use is to be true or false: conditions and guards."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Literal

from oban2ojs import ir
from oban2ojs.ir.facts import is_pure, kind_of, walk
from oban2ojs.ir.rewrite import negation
from oban2ojs.lower.builder import Builder
from oban2ojs.lower.destination import Destination, Use
from oban2ojs.lower.nodes import FALSE, TRUE, Untranslatable, library_call
from oban2ojs.model import terms as t
from oban2ojs.stdlib import library

_SHORT_CIRCUITS: dict[str, Literal["and", "or"]] = {
    "and": "and",
    "&&": "and",
    "or": "or",
    "||": "or",
}
_BITWISE = {"&&&": "band", "|||": "bor", "^^^": "bxor", "<<<": "bsl", ">>>": "bsr"}


def binary(b: Builder, term: t.Binary, to: Destination) -> ir.Expr | None:
    if term.operator in _SHORT_CIRCUITS:
        return _short_circuit(b, term, to)
    if term.operator in ("in", "not in"):
        test = membership(b, term.left, term.right)
        return test if term.operator == "in" else ir.Not(test)
    if term.operator in _BITWISE and b.index.callee(term.operator, 2, b.scope) in (None, "Bitwise"):
        module = t.Atom("Elixir.Bitwise", at=term.at)
        return b.value(t.Call(module, _BITWISE[term.operator], (term.left, term.right), at=term.at))
    if b.index.callee(term.operator, 2, b.scope) or not library.find("Kernel", term.operator, 2):
        return b.value(t.Call(None, term.operator, (term.left, term.right), at=term.at))
    return ir.Binary(term.operator, *b.values((term.left, term.right)))


def membership(b: Builder, item: t.Term, collection: t.Term) -> ir.Expr:
    """Unless the collection is written out, Elixir evaluates it first."""
    if b.in_guard or isinstance(collection, t.List | t.Range):
        return ir.Binary("in", *b.values((item, collection)))
    right, left = b.values((collection, item))
    return ir.Binary("in", left, right if is_pure(left) or is_pure(right) else b.hold(right))


def unary(b: Builder, term: t.Unary) -> ir.Expr:
    if term.operator == "!":
        return negation(condition(b, term.operand))
    if term.operator not in ("not", "-", "+"):
        raise Untranslatable(f"the operator {term.operator}")
    if term.operator == "not" and b.in_guard:
        return negation(_boolean(b, term.operand))
    operand = b.value(term.operand)
    if term.operator == "not" and kind_of(operand) is ir.Kind.BOOLEAN:
        return negation(operand)
    return library_call("Kernel", term.operator, operand)


def condition(b: Builder, term: t.Term) -> ir.Expr:
    """Whether `term` is true, in the way of `if`."""
    match term:
        case t.Binary("&&" | "||"):
            return _joined(b, term, condition, condition)
        case t.Binary("and" | "or"):
            return _joined(b, term, _boolean, condition)
    return truthy(b.value(term))


def truthy(value: ir.Expr) -> ir.Expr:
    if kind_of(value) is ir.Kind.BOOLEAN:
        return value
    if isinstance(value, ir.Literal | ir.Atom):
        return FALSE if isinstance(value, ir.Literal) and value.value is None else TRUE
    return ir.Truthy(value)


def guard(b: Builder, term: t.Term) -> ir.Expr:
    """Whether a guard lets its clause run."""
    if isinstance(term, t.Binary) and term.operator == "when":
        return ir.Logic("or", guard(b, term.left), guard(b, term.right))
    inner = b.nested()
    inner.in_guard = True
    test = _is_true(inner, term)
    if not all(isinstance(statement, ir.Comment) for statement in inner.out):
        return ir.Truthy(b.hole("a guard with control flow", term))
    if any(isinstance(node, ir.PortCall) for node in walk([test])):
        # A guard that raises is false, so a port's failure would choose another clause.
        return ir.Truthy(b.hole("a guard that needs a port", term))
    return _false_if_raising(test)


def generator_guard(b: Builder, term: t.Term) -> ir.Expr:
    """Unlike any other guard, one in `for` raises: Elixir compiles it as a filter."""
    if isinstance(term, t.Binary) and term.operator == "when":
        return _joined(b, replace(term, operator="or"), _boolean, generator_guard)
    return _boolean(b, term)


def _false_if_raising(test: ir.Expr) -> ir.Expr:
    if isinstance(test, ir.Logic) and test.operator == "and" and is_pure(test.left):
        return ir.Logic("and", test.left, _false_if_raising(test.right))
    return test if is_pure(test) else ir.Attempt(test)


def _is_true(b: Builder, term: t.Term) -> ir.Expr:
    """Whether part of a guard is true. There, raising counts as false."""
    match term:
        case t.Binary("and"):
            return _joined(b, term, _is_true, _is_true)
        case t.Binary("or"):
            return _joined(b, term, _boolean, _is_true)
    value = b.value(term)
    return value if kind_of(value) is ir.Kind.BOOLEAN else ir.Binary("===", value, TRUE)


def _boolean(b: Builder, term: t.Term) -> ir.Expr:
    """The left side of `and` or `or`, which raises unless it is a boolean."""
    if isinstance(term, t.Binary) and term.operator in ("and", "or"):
        return _joined(b, term, _boolean, _boolean)
    value = b.value(term)
    return value if kind_of(value) is ir.Kind.BOOLEAN else ir.Truthy(value, strict=True)


def _joined(
    b: Builder,
    term: t.Binary,
    lower_left: Callable[[Builder, t.Term], ir.Expr],
    lower_right: Callable[[Builder, t.Term], ir.Expr],
) -> ir.Expr:
    operator = _SHORT_CIRCUITS[term.operator]
    with b.deeper():
        left = lower_left(b, term.left)
        if b.frame.sites and isinstance(left, ir.Literal) and left.value == (operator == "or"):
            return left
        inner = b.nested()
        right = lower_right(inner, term.right)
    if not inner.out:
        return logic(operator, left, right)
    holds = ir.Var("holds", ir.Kind.BOOLEAN, mutable=True, synthetic=True)
    undecided = holds if operator == "and" else ir.Not(holds)
    b.emit(
        ir.Declare(holds),
        ir.Assign(holds, left),
        ir.If(undecided, (*inner.out, ir.Assign(holds, right))),
    )
    return holds


def logic(operator: Literal["and", "or"], left: ir.Expr, right: ir.Expr) -> ir.Expr:
    if isinstance(left, ir.Literal):
        return right if left.value == (operator == "and") else left
    if isinstance(right, ir.Literal) and right.value == (operator == "and"):
        return left
    return ir.Logic(operator, left, right)


def _short_circuit(b: Builder, term: t.Binary, to: Destination) -> ir.Expr | None:
    operator = _SHORT_CIRCUITS[term.operator]
    strict = term.operator == operator
    left = _boolean(b, term.left) if strict else b.value(term.left, to.name)
    if b.frame.sites and isinstance(left, ir.Literal | ir.Atom):
        is_true = not isinstance(left, ir.Literal) or (
            left.value is not None and left.value is not False
        )
        return b.value(term.right, to.name) if is_true == (operator == "and") else left
    inner = b.nested()
    right = inner.value(term.right, to.name)
    is_boolean = kind_of(left) is ir.Kind.BOOLEAN
    if not inner.out and to.use is not Use.DISCARD:
        if is_boolean and kind_of(right) is ir.Kind.BOOLEAN:
            return logic(operator, left, right)
        if term.operator == "||" and is_pure(right):
            return ir.Default(left, right)
    if to.use is Use.ASSIGN and isinstance(left, ir.Var) and _is_chain_so_far(term, left):
        goes_on = truthy(left) if operator == "and" else negation(truthy(left))
        b.emit(ir.If(goes_on, (*inner.out, ir.Assign(left, right))))
        return left
    inner.finish(right, to)
    decided = b.nested()
    if is_boolean or to.use is Use.DISCARD:
        decided.finish(TRUE if operator == "or" else FALSE, to)
    elif to.fresh:
        b.finish(left, to)
        assert to.var is not None
        left = to.var
    else:
        left = b.hold(left)
        decided.finish(left, to)
    branches = (tuple(inner.out), tuple(decided.out))
    branch(b, truthy(left), *(branches if operator == "and" else branches[::-1]))
    return None


def _is_chain_so_far(term: t.Binary, left: ir.Var) -> bool:
    """Whether `left` was made for the `a && b` of `a && b && c`, so that it can take `c` too."""
    is_chain = isinstance(term.left, t.Binary) and term.left.operator in ("&&", "||")
    return is_chain and left.mutable and left.kind is ir.Kind.ANY


def branch(b: Builder, test: ir.Expr, then: ir.Block, otherwise: ir.Block) -> None:
    if isinstance(test, ir.Literal):
        b.emit(*(then if test.value else otherwise))
    else:
        b.emit(ir.If(test, then, otherwise))
