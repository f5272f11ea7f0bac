"""Sorts the clauses that match a call's value into those for its error and those for its result."""

from dataclasses import replace

from oban2ojs import ir
from oban2ojs.emit.go import failures
from oban2ojs.emit.go import syntax as go
from oban2ojs.emit.go.shapes import FAILURES, Shape
from oban2ojs.ir import facts
from oban2ojs.ir import types as ty


def is_for_error(pattern: ir.Pattern) -> bool | None:
    """None if it may match both a pair that is held as an error and another value."""
    match pattern:
        case ir.Capture(_, inner) if inner:
            return is_for_error(inner)
        case ir.TuplePattern((ir.Equals(ir.Atom(tag)), _)):
            return tag in FAILURES
        case ir.TuplePattern(items):
            return None if len(items) == 2 else False
        case ir.Equals(ir.Atom() | ir.Literal()) | ir.ListPattern() | ir.MapPattern():
            return False
    return None


def side(node: ir.Match, shape: Shape, for_error: bool) -> ir.Match:
    """The match, for a subject that is known to be on that side."""
    clauses: list[ir.Clause] = []
    left = set(shape.failures)
    for clause in node.clauses:
        if is_for_error(clause.patterns[0]) is (not for_error):
            continue
        clauses.append(clause)
        if clause.guard is None and _exhausts(clause.patterns[0], shape, for_error, left):
            return replace(node, clauses=tuple(clauses), value=None, is_total=True)
    return replace(
        node, clauses=tuple(clauses), value=None, is_total=node.is_total and bool(clauses)
    )


def _exhausts(pattern: ir.Pattern, shape: Shape, for_error: bool, left: set[str]) -> bool:
    """`left` has the tags of the errors that the clauses above may let through."""
    match pattern:
        case ir.Capture(_, inner) if inner:
            return _exhausts(inner, shape, for_error, left)
        case ir.TuplePattern((ir.Equals(ir.Atom(tag)), payload)) if facts.is_irrefutable(payload):
            left.discard(tag)
            return not left if for_error else tag == "ok" and shape.is_ok and bool(shape.held)
        case ir.TuplePattern((ir.Equals(ir.Atom("ok")), ir.TuplePattern() as inner)) if shape.is_ok:
            return not for_error and _takes_all(inner, shape)
        case ir.Equals(ir.Atom("ok")):
            return shape.is_ok and not shape.held
    return facts.is_irrefutable(pattern)


def _takes_all(pattern: ir.TuplePattern, shape: Shape) -> bool:
    size = len(shape.type.items) if isinstance(shape.type, ty.Tuple) else None
    return size == len(pattern.items) and all(map(facts.is_irrefutable, pattern.items))


def is_short(block: ir.Block) -> bool:
    """Whether it may be printed for both sides."""
    return len(block) <= 2 and not any(map(facts.blocks, block))


def passes_on(block: go.Block, err: go.Expr) -> bool:
    """Whether all that the block does with an error that was raised is to return it."""
    for statement in go.code(block):
        match statement:
            case go.Define(value=value) if value and go.is_pure(value):
                pass
            case go.If(
                go.Binary("==", go.Call(go.Name("runtime.Reason")), constant), _, [], None
            ) if go.is_constant(constant) and constant is not go.NIL:
                pass
            case go.If(test=go.TRUE, init=None):
                return passes_on(statement.then, err)
            case go.Simple("return", go.Values([*_, last]) | last):
                return last is err or _is_mismatch_of(last, err)
            case _:
                return False
    return False


def _is_mismatch_of(value: go.Expr | None, err: go.Expr) -> bool:
    match value:
        case go.Call(function=go.Name(text=name), arguments=[term]):
            return name.removeprefix("ex.") in failures.WITH_TERM and term is err
    return False
