"""Writes a function out where it is called, if it needs to see its arguments.

That is so for one that builds or carries a query, or that is told which module or setting to use.
"""

from __future__ import annotations

from collections.abc import Sequence

from oban2ojs import ir
from oban2ojs.elixir.modules import Function, FunctionClause
from oban2ojs.lower import fitness, matching, sight, spelling
from oban2ojs.lower.builder import Builder
from oban2ojs.lower.destination import Destination, Use
from oban2ojs.lower.homes import Homes, Unfit
from oban2ojs.lower.nodes import no_clause
from oban2ojs.lower.outside import Outside
from oban2ojs.model import terms as t

_DEEPEST = 12
# Bytes of Elixir. A function that only wants a constant is not worth many copies.
_LONGEST_OPTIONAL = 1500


def is_wanted(
    outside: Outside, b: Builder, function: Function, args: list[ir.Expr], at: t.Place
) -> bool:
    frame, homes = b.frame, outside.homes
    assert homes is not None
    if homes.is_settled:
        return (frame.source, (*frame.sites, (at, function))) in homes.inlined
    if any(map(frame.sight.holds_query, args)):
        return True
    if function.name in ("perform", "process") and function.module in outside.workers:
        return False
    outside.explore(function)
    if function in homes.builders:
        return True
    if function not in homes.dependants:
        return False
    size = sum(clause.at.end - clause.at.start for clause in function.clauses)
    if size > _LONGEST_OPTIONAL:
        return False
    shows_more = any(sight.is_shape(frame.sight.shape(arg)) for arg in args)
    frame.needs_caller |= not shows_more
    return shows_more


def inline(
    outside: Outside,
    b: Builder,
    function: Function,
    args: list[ir.Expr],
    call: t.Term,
    to: Destination,
) -> ir.Expr | None:
    """Raises Unfit, with `args` still fit to be passed, if it cannot be done."""
    frame, homes = b.frame, outside.homes
    assert homes is not None
    params = [
        spelling.parameter([clause.params[position] for clause in function.clauses]).name
        for position in range(function.arity)
    ]
    args[:] = map(b.sighted, args, params)
    key = function, tuple(map(sight.signature, args))
    if key in homes.not_inlined:
        raise homes.not_inlined[key]
    is_optional = function not in homes.builders and not any(map(sight.holds_query, args))
    outer = frame.sites, frame.depth, frame.needs_caller
    frame.sites = (*frame.sites, (call.at, function))
    frame.depth, frame.needs_caller = 0, False
    try:
        _check(outside, homes, b, function, call)
        inner, value = _written_out(b, function, args, to)
        fitness.check(outside, [*inner.out, *filter(None, [value])])
        if frame.needs_caller and is_optional and not homes.is_settled:
            what = f"{function.name}/{function.arity}, whose arguments are not in sight"
            raise Unfit(what, b.index.span(call), needs_caller=True)
        homes.inlined.add((frame.source, frame.sites))
    except Unfit as why:
        homes.not_inlined[key] = why
        raise
    finally:
        is_wanting = frame.needs_caller
        frame.sites, frame.depth, frame.needs_caller = outer
    frame.needs_caller |= is_wanting
    b.emit(*inner.out)
    return value


def _check(outside: Outside, homes: Homes, b: Builder, function: Function, call: t.Term) -> None:
    name, span = f"{function.module}.{function.name}/{function.arity}", b.index.span(call)
    *callers, _ = (one for _, one in b.frame.sites)
    if callers.count(function) > _DEEPEST // 2 or len(callers) >= _DEEPEST:
        raise Unfit(f"{name}, which builds a query by recursion or too deep in other calls", span)
    if function.condition or not function.clauses:
        raise Unfit(f"{name}, whose clauses depend on a test at compile time", span)
    if function in homes.pinned:
        raise Unfit(f"{name}, which calls a port that you have written", span)
    wrappers = outside.unit(function.module).wrappers
    for hole in wrappers.holes(function, is_entry=False) if wrappers else ():
        raise Unfit(hole.what, hole.span)


def _written_out(
    b: Builder, function: Function, args: Sequence[ir.Expr], to: Destination
) -> tuple[Builder, ir.Expr | None]:
    """Leaves `b` and `to` as they are, in case it fails."""
    is_direct = to.use in (Use.RETURN, Use.DISCARD)
    own = to if is_direct else Destination(Use.ASSIGN, to.name, fresh=True)
    inner = Builder(b.frame, function.clauses[0].scope)
    inner.rescued = b.rescued

    def arm(clause: FunctionClause) -> matching.Arm:
        builder = Builder(b.frame, clause.scope)
        builder.rescued = b.rescued
        body = t.Call(None, "try", (), clause.blocks, at=clause.at)
        return matching.Arm(builder, clause.params, clause.guard, lambda it: it.deliver(body, own))

    subjects = [inner.subject(arg) for arg in args]
    matching.dispatch(inner, subjects, list(map(arm, function.clauses)), no_clause(function))
    return inner, None if is_direct else inner.delivered(own, 0)
