"""A query that depends on a run-time condition is a choice between whole queries."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from oban2ojs import ir
from oban2ojs.ecto.host import Inexact
from oban2ojs.ir.facts import BLOCK_FIELDS, operands, walk
from oban2ojs.ir.rewrite import map_children
from oban2ojs.lower import sight
from oban2ojs.lower.nodes import NIL

# Each becomes a statement of its own.
MOST_ALTERNATIVES = 16
_CHOICE = object()


class Alternative(NamedTuple):
    # The number that each variable holds. One is read only where those before it hold theirs.
    when: tuple[tuple[ir.Expr, int], ...]
    value: ir.Expr

    @property
    def test(self) -> ir.Expr:
        test, *others = (ir.Binary("===", var, ir.Literal(number)) for var, number in self.when)
        whole: ir.Expr = test
        for other in others:
            whole = ir.Logic("and", whole, other)
        return whole


def choice(options: Sequence[Alternative]) -> ir.Expr:
    """One of them always holds."""
    if len(options) == 1:
        return options[0].value
    if len(options) > MOST_ALTERNATIVES:
        raise Inexact(f"a query with more than {MOST_ALTERNATIVES} variants")
    # As expressions, so that what walks or rewrites a Planned sees their variables.
    inputs = (
        ir.TupleOf((value, *(ir.TupleOf((var, ir.Literal(n))) for var, n in when)))
        for when, value in options
    )
    return ir.Planned(_CHOICE, tuple(inputs))


def is_choice(shape: object) -> bool:
    return isinstance(shape, ir.Planned) and shape.plan is _CHOICE


def alternatives(shape: ir.Expr) -> list[Alternative]:
    """The shapes, each free of choices, that this one may be."""
    if is_choice(shape):
        return [found for one in operands(shape) for found in _read(*operands(one))]
    if not sight.is_collection(shape) or not sight.holds_query(shape):
        return [Alternative((), shape)]
    return [
        Alternative(when, _with_parts(shape, parts))
        for when, parts in combinations(operands(shape))
    ]


def _read(value: ir.Expr, *tests: ir.Expr) -> Iterator[Alternative]:
    when: list[tuple[ir.Expr, int]] = []
    for var, number in map(operands, tests):
        assert isinstance(number, ir.Literal) and isinstance(number.value, int)
        when.append((var, number.value))
    for inner in alternatives(value):
        yield Alternative((*when, *inner.when), inner.value)


def _with_parts(shape: ir.Expr, parts: Sequence[ir.Expr]) -> ir.Expr:
    remaining = iter(parts)
    return map_children(shape, lambda _: next(remaining))


def combinations(
    shapes: Sequence[ir.Expr],
) -> Iterator[tuple[tuple[tuple[ir.Expr, int], ...], list[ir.Expr]]]:
    """Each way in which the choices among these shapes can fall together."""
    for count, picked in enumerate(product(*map(alternatives, shapes))):
        if count > MOST_ALTERNATIVES**2:
            raise Inexact(f"a query with more than {MOST_ALTERNATIVES} variants")
        tests = list(dict.fromkeys(test for one in picked for test in one.when))
        if len(dict(tests)) == len(tests):
            yield tuple(tests), [one.value for one in picked]


def joined(
    block: ir.Block, var: ir.Var, shape_of: Callable[[ir.Expr], ir.Expr]
) -> tuple[ir.Block, ir.Expr]:
    """For branches that assign queries to `var`: what to run instead, and the shape after it.

    Each such branch notes its number, and hands out the inputs that it has made.
    """
    nodes = list(walk(block))
    assignments = [one for one in nodes if isinstance(one, ir.Assign) and one.var is var]
    local = {one.var for one in nodes if isinstance(one, ir.Assign | ir.Declare | ir.Capture)}
    local |= {one.var for one in nodes if isinstance(one, ir.Collect | ir.Rescue) and one.var}
    local |= {
        subject
        for one in nodes
        if isinstance(one, ir.Match | ir.Destructure) and one.value
        for subject in (one.subjects if isinstance(one, ir.Match) else (one.subject,))
        if isinstance(subject, ir.Var)
    }
    local |= {part for one in nodes if isinstance(one, ir.Catch) for part in (one.kind, one.value)}
    variant = ir.Var("variant", ir.Kind.INTEGER, mutable=True, synthetic=True)
    opening: list[ir.Statement] = [ir.Declare(variant), ir.Declare(var)]
    options: list[Alternative] = []
    replacements: dict[ir.Statement, ir.Block] = {}
    for number, assignment in enumerate(assignments, 1):
        shape = shape_of(assignment.value)
        steps: list[ir.Statement] = [ir.Assign(variant, ir.Literal(number))]
        if sight.holds_query(shape) or sight.is_constant(shape):
            inner = dict.fromkeys(one for one in walk([shape]) if one in local)
            outer = {
                one: ir.Var(one.name, mutable=True, synthetic=True)
                for one in inner
                if isinstance(one, ir.Var)
            }
            for old, new in outer.items():
                opening += (ir.Declare(new), ir.Assign(new, NIL))
                steps.append(ir.Assign(new, old))
            shape = sight.substituted(shape, outer)
        else:
            shape = var
            steps.append(assignment)
        replacements[assignment] = tuple(steps)
        options += (
            Alternative(((variant, number), *one.when), one.value) for one in alternatives(shape)
        )
    return (*opening, *_replaced(block, replacements)), choice(options)


def _replaced(block: ir.Block, replacements: dict[ir.Statement, ir.Block]) -> ir.Block:
    def within(node: object) -> object:
        changes: dict[str, object] = {
            name: _replaced(getattr(node, name), replacements)
            for name in BLOCK_FIELDS
            if hasattr(node, name)
        }
        for name in ("clauses", "rescues"):
            if hasattr(node, name):
                changes[name] = tuple(map(within, getattr(node, name)))
        if catch := getattr(node, "catch", None):
            changes["catch"] = within(catch)
        return replace(node, **changes) if changes else node  # type: ignore[type-var]

    return tuple(new for old in block for new in replacements.get(old) or (within(old),))  # type: ignore[misc]
