"""`fn`, captures, and calls of function values."""

from __future__ import annotations

from collections.abc import Sequence

from oban2ojs import ir
from oban2ojs.elixir.walk import map_children, walk
from oban2ojs.lower import matching, spelling
from oban2ojs.lower.builder import Builder
from oban2ojs.lower.destination import RETURN, Destination
from oban2ojs.lower.nodes import Untranslatable, clauses_of, failure
from oban2ojs.model import terms as t
from oban2ojs.passes.dead_code import without_dead_code

NO_CLAUSE = failure("FunctionClauseError")
_ORDINALS = ("first", "second", "third", "fourth")
_MOST_PARAMETERS = 255


def as_fn(term: t.Term, names: Sequence[str] = ()) -> t.Fn | None:
    """Any literal function as an `fn`. `names` are for the parameters that it leaves unnamed."""
    at = term.at
    match term:
        case t.Fn():
            return term
        case t.FunctionRef(receiver, name, arity):
            params = _parameters(arity, names, at)
            body: t.Term = t.Call(receiver, name, params, at=at)
        case t.Capture(written):
            used = [part.position for part in walk(written) if isinstance(part, t.CaptureArg)]
            params = _parameters(max(used, default=0), names, at)

            def substitute(part: t.Term) -> t.Term:
                if isinstance(part, t.CaptureArg) and part.position > 0:
                    return t.Var(params[part.position - 1].name, at=part.at)
                return map_children(part, substitute)

            body = substitute(written)
        case _:
            return None
    return t.Fn((t.Clause(params, None, body, at=at),), at=at)


def _parameters(count: int, names: Sequence[str], at: t.Place) -> tuple[t.Var, ...]:
    if count > _MOST_PARAMETERS:
        raise Untranslatable("a malformed capture")
    return tuple(t.Var(spelling.SYNTHETIC + name, at=at) for name in _names(count, names))


def _names(count: int, names: Sequence[str]) -> tuple[str, ...]:
    if len(names) < count:
        names = (spelling.VALUE,) if count == 1 else (*_ORDINALS, *[spelling.VALUE] * count)
    return spelling.distinct(names[:count])


def arity_of(function: t.Fn) -> int:
    return len(function.clauses[0].patterns)


def lower(b: Builder, term: t.Term, name: str, names: Sequence[str] = ()) -> ir.Expr:
    function = as_fn(term, names)
    assert function is not None
    clauses = clauses_of(function, arity_of(function))
    params = tuple(
        spelling.parameter([clause.patterns[position] for clause in clauses], fallback)
        for position, fallback in enumerate(_names(arity_of(function), names))
    )
    inner = b.nested()
    matching.dispatch(inner, params, matching.arms(inner, clauses, RETURN), NO_CLAUSE)
    return close(b, params, inner, name)


def close(b: Builder, params: tuple[ir.Var, ...], inner: Builder, name: str) -> ir.Expr:
    """What `inner` has built, as a function value. One with statements gets a name."""
    body, captures = without_dead_code(tuple(inner.out), params)
    closure = ir.Closure(params, body, captures)
    return closure if len(body) == 1 and isinstance(body[0], ir.Return) else b.hold(closure, name)


def apply(b: Builder, function: t.Term, args: Sequence[t.Term], to: Destination) -> ir.Expr | None:
    literal = as_fn(function)
    if literal is None or len(args) != 1 or arity_of(literal) != 1:
        callee, *values = b.values((function, *args))
        return ir.Apply(callee, tuple(values))
    arms = matching.arms(b, clauses_of(literal, 1), to)
    matching.match_value(b, b.value(args[0]), arms, lambda _: NO_CLAUSE)
    return None
