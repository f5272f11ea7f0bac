"""Builds one block of statements, keeping Elixir's scoping and order of evaluation.

Each form is lowered by a function of a builder, a term and a destination. It either returns an
expression, or emits statements that deliver the value themselves and returns None. A builder
reaches its own function and module. A form that looks further also takes an `Outside`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from oban2ojs import ir
from oban2ojs.elixir.index import Index
from oban2ojs.elixir.modules import Function
from oban2ojs.elixir.scope import Bound, Scope
from oban2ojs.elixir.walk import children, walk
from oban2ojs.ir.facts import is_pure, kind_of, operands
from oban2ojs.ir.rewrite import map_children
from oban2ojs.lower import choices, folding, sight, spelling
from oban2ojs.lower.checks import Checks
from oban2ojs.lower.comments import Comments
from oban2ojs.lower.destination import DISCARD, Destination, Use
from oban2ojs.lower.homes import Unfit
from oban2ojs.lower.nodes import NIL, Untranslatable
from oban2ojs.lower.query_parts import Query
from oban2ojs.lower.sight import Sight
from oban2ojs.lower.units import Unit
from oban2ojs.model import terms as t
from oban2ojs.model.findings import Note
from oban2ojs.model.limits import MAX_INLINED
from oban2ojs.passes.limits import TOO_DEEP

# Keeps this stage inside its stack. `passes.limits` has the limits of the targets.
DEEPEST = 56
# The notes that say where a translation is not exact.
_INEXACT = {
    "any_atom_exists": "String.to_existing_atom/1, which asks the running application",
    "compile_time_value": "an attribute that was set as the application compiled",
}


@dataclass(slots=True)
class Frame:
    """What all the blocks of one function share."""

    index: Index
    unit: Unit
    ref: ir.Ref
    source: Function | None
    # Lowers any term. It is handed in, so that no form has to import the others.
    dispatch: Callable[[Builder, t.Term, Destination], ir.Expr | None]
    checks: Checks
    # Ecto's calls, tasks and the process dictionary become the project's own, or raise Unfit.
    is_native: bool = False
    is_followed: bool = False  # it is no worker's own, and so may have no hole
    needs_caller: bool = False  # it would leave less to Elixir if its arguments were in sight
    sites: tuple[tuple[t.Place, Function], ...] = ()  # the calls that are being written out
    lacks_settings: bool = False  # it reads one that the project has no value for
    sight: Sight = field(default_factory=Sight)
    depth: int = 0
    inlined: int = 0  # attributes, guards and defaults written out so far
    assigned: dict[ir.Expr, ir.Expr] = field(default_factory=dict)  # by `variable = value`
    # The patterns that a port's value is matched on, as Elixir.
    shapes: list[tuple[ir.Ref, str]] = field(default_factory=list)
    inside_holes: dict[t.Term, list[ir.Statement]] = field(default_factory=dict)
    # The attributes that guards and patterns read, and the statements that work each one out.
    ahead: dict[Bound | None, tuple[ir.Expr, list[ir.Statement]]] = field(default_factory=dict)

    @property
    def is_strict(self) -> bool:
        """Whether the code at hand comes from outside the workers."""
        return self.is_followed or bool(self.sites)

    def opening(self) -> list[ir.Statement]:
        return [statement for _, statements in self.ahead.values() for statement in statements]

    def origin(self, value: ir.Expr) -> ir.Expr:
        """For a variable, the expression that gave it its value."""
        return self.assigned.get(value, value)


class Builder:
    def __init__(
        self,
        frame: Frame,
        scope: Scope,
        comments: Comments | None = None,
        variables: Mapping[str, ir.Expr | Query] | None = None,
    ) -> None:
        self.frame = frame
        self.index = frame.index
        self.unit = frame.unit
        self.scope = scope
        self.comments = comments
        # Replaced, never changed, so that a nested block's bindings cannot leak out.
        self.variables = variables or {}
        self.in_guard = False
        self.rescued = False  # in the body of a `try` that handles errors
        self.out: list[ir.Statement] = []

    def nested(self) -> Builder:
        inner = Builder(self.frame, self.scope, self.comments, self.variables)
        inner.in_guard, inner.rescued = self.in_guard, self.rescued
        return inner

    def fresh(self) -> Builder:
        """A builder for code that sees no variable, such as an attribute's value."""
        return Builder(self.frame, self.scope)

    def elsewhere(
        self,
        written: tuple[t.Term, Scope],
        name: str = spelling.VALUE,
        variables: Mapping[str, ir.Expr] | None = None,
    ) -> ir.Expr:
        """The value, evaluated here, of a term from another scope, such as a default."""
        self.frame.inlined += 1
        if self.frame.inlined > MAX_INLINED:
            what = f"more than the limit of {MAX_INLINED:,} attributes, guards and defaults"
            raise Untranslatable(f"{what} in one function")
        term, scope = written
        inner = Builder(self.frame, scope, None, variables)
        inner.in_guard = self.in_guard
        value = inner.value(term, name)
        self.out += inner.out
        return value

    def bind(self, bindings: Mapping[str, ir.Expr | Query]) -> None:
        if bindings:
            self.variables = {**self.variables, **bindings}

    def abandon(self, patterns: Iterable[t.Term]) -> None:
        """After a hole that stands for these patterns, their variables are never read."""
        names = [part.name for term in patterns for part in walk(term) if isinstance(part, t.Var)]
        self.bind(dict.fromkeys(names, NIL))

    def emit(self, *statements: ir.Statement) -> None:
        self.out += statements

    def comments_before(self, term: t.Term) -> None:
        if self.comments:
            self.out += self.comments.before(term)

    def block(self, term: t.Term | None, to: Destination) -> ir.Block:
        """`term` as a block of its own; a missing `else` is nil."""
        inner = self.nested()
        if term is None:
            inner.finish(NIL, to)
        else:
            inner.deliver(term, to)
        return tuple(inner.out)

    def deliver(self, term: t.Term, to: Destination) -> None:
        if (value := self._lower(term, to)) is not None:
            self.finish(value, to)

    def run(self, term: t.Term) -> None:
        self.deliver(term, DISCARD)

    def finish(self, value: ir.Expr, to: Destination) -> None:
        if to.use is Use.DISCARD:
            self.emit(ir.Evaluate(value))
        elif to.use is Use.ASSIGN:
            self.emit(to.assign(value))
        elif to.use is Use.APPEND:
            assert to.var is not None
            self.emit(ir.Append(to.var, value))
        elif to.tail and isinstance(value, ir.Call) and value.target == self.frame.ref:
            self.emit(ir.TailCall(value.args))
        else:
            self.emit(ir.Return(value))

    def value(self, term: t.Term, name: str = spelling.VALUE) -> ir.Expr:
        """`term` as an expression. Any control flow in it is emitted first."""
        to = Destination(Use.ASSIGN, name, fresh=True)
        start = len(self.out)
        return self._lower(term, to) or self.delivered(to, start)

    def delivered(self, to: Destination, start: int) -> ir.Expr:
        """The value that the statements from `start` on have assigned to a fresh destination."""
        if to.var is None:
            return NIL  # They always raise.
        last = self.out[-1]
        if to.assignments == 1 and isinstance(last, ir.Assign) and last.var is to.var:
            self.out.pop()
            return last.value
        if any(map(self.frame.sight.holds_query, to.values)):
            block, shape = choices.joined(tuple(self.out[start:]), to.var, self.frame.sight.shape)
            self.out[start:] = block
            return shape
        while start < len(self.out) and _is_preamble(self.out[start], to.var):
            start += 1
        self.out.insert(start, ir.Declare(to.var))
        return to.var

    def values(
        self, terms: Iterable[t.Term], lower: Callable[[t.Term], ir.Expr] | None = None
    ) -> list[ir.Expr]:
        """Arguments: evaluated in order, and none sees what another binds."""
        outer = self.variables
        bound: dict[str, ir.Expr | Query] = {}
        results: list[ir.Expr] = []
        for term in terms:
            start = len(self.out)
            value = (lower or self.value)(term)
            self.settle(results, start)
            results.append(value)
            if self.variables is not outer:
                bound |= {k: v for k, v in self.variables.items() if outer.get(k) is not v}
                self.variables = outer
        self.bind(bound)
        return results

    def settle(self, earlier: list[ir.Expr], start: int) -> None:
        """Keeps the order of evaluation: assigns `earlier` before the statement at `start`."""
        if start < len(self.out) and not all(map(_is_inert, self.out[start:])):
            later, self.out = self.out[start:], self.out[:start]
            earlier[:] = [value if is_pure(value) else self.hold(value) for value in earlier]
            self.out += later

    def hold(self, value: ir.Expr, name: str | None = None) -> ir.Expr:
        """The value, evaluated now, in a form that may be read any number of times."""
        if isinstance(
            value, ir.Var | ir.Literal | ir.Atom | ir.Constant | ir.JobField | ir.JobStruct
        ):
            return value
        var = ir.Var(name or spelling.describe(value), kind_of(value), synthetic=True)
        self.emit(ir.Assign(var, value))
        self.frame.sight.note(var, value)
        return var

    def sighted(self, value: ir.Expr, name: str | None = None) -> ir.Expr:
        """The value's shape, with each part that is not in sight evaluated now."""
        shape = self.frame.sight.shape(value)
        if sight.is_collection(shape):
            return map_children(shape, self.sighted)
        return shape if isinstance(shape, ir.Planned) else self.hold(shape, name)

    def subject(self, shape: ir.Expr) -> ir.Var | ir.JobField | ir.JobStruct:
        """Something to match on. It is dropped if the shape decides every pattern."""
        if isinstance(shape, sight.LEAVES):
            return shape
        var = ir.Var(spelling.describe(shape), kind_of(shape), synthetic=True)
        self.emit(ir.Assign(var, shape))
        self.frame.sight.note(var, shape)
        return var

    @contextmanager
    def deeper(self) -> Iterator[None]:
        """For forms that recurse without going through `value` or `deliver`."""
        self.frame.depth += 1
        try:
            self._check_depth()
            yield
        finally:
            self.frame.depth -= 1

    def _check_depth(self) -> None:
        if self.frame.depth > DEEPEST:
            raise Untranslatable(TOO_DEEP)

    def hole(self, what: str, term: t.Term, called: ir.Ref | None = None) -> ir.Hole:
        if self.frame.is_strict:
            raise Unfit(what, self.index.span(term))
        return ir.Hole(what, self.index.text(term), self.index.span(term), called=called)

    def check(self, value: ir.Expr, term: t.Term) -> None:
        self.frame.checks.check(self.frame.ref, term.at, value)

    def note(self, code: str, term: t.Term, message: str) -> None:
        if self.frame.is_strict and code in _INEXACT:
            raise Unfit(_INEXACT[code], self.index.span(term))
        note = Note(code, self.index.span(term), message, self.unit.name)
        self.unit.notes[note] = None

    def _lower(self, term: t.Term, to: Destination) -> ir.Expr | None:
        start, assignments, outer = len(self.out), to.assignments, self.variables
        self.frame.depth += 1
        try:
            self._check_depth()
            value = self.frame.dispatch(self, term, to)
            if value is not None and self.frame.is_native:
                value = self._in_sight(value, term)
            if value is not None:
                self.check(value, term)
            return value
        except Untranslatable as refusal:
            del self.out[start:]
            to.assignments = assignments
            # What the dropped statements bound is never read, as the hole raises first.
            self.bind({k: NIL for k, v in self.variables.items() if outer.get(k) is not v})
            if self.comments:
                self.comments.skip(term)
            hole = self.hole(refusal.what, term, refusal.called)
            if refusal.what != TOO_DEEP:
                hole.inside.extend(self._inside(term))
            return hole
        finally:
            self.frame.depth -= 1

    def _in_sight(self, value: ir.Expr, term: t.Term) -> ir.Expr:
        """Works out what can be of code that is written out, and of all that meets a query."""
        seen = self.frame.sight
        if self.frame.sites:
            value = folding.folded(seen, value)
        if not seen.has_queries or isinstance(value, ir.Planned | ir.Closure):
            return value
        if not any(map(seen.holds_query, operands(value))):
            return value
        if sight.is_collection(value):
            return self.sighted(value)
        if (answer := folding.folded(seen, value)) is not value:
            return answer
        target = getattr(value, "target", None)
        what = f"a query that is given to {target}" if target else "a query that is used as a value"
        raise Unfit(what, self.index.span(term))

    def _inside(self, term: t.Term) -> list[ir.Statement]:
        """The parts of a term that is a hole, lowered for the sake of what they call."""
        if term not in self.frame.inside_holes:
            frame = replace(self.frame, ahead={})
            inner = Builder(frame, self.scope, None, self.variables)
            is_quoted = isinstance(term, t.Call) and term.name == "quote"
            pending = [] if is_quoted else children(term)[::-1]
            while pending:
                match part := pending.pop():
                    case t.Clauses(clauses):
                        pending += reversed(clauses)
                    case t.Clause(patterns, _, body):
                        inner.abandon(patterns)
                        inner.run(body)
                    case _:
                        inner.run(part)
            self.frame.inside_holes[term] = [*frame.opening(), *inner.out]
        return self.frame.inside_holes[term]


def _is_inert(statement: ir.Statement) -> bool:
    if isinstance(statement, ir.Assign):
        return is_pure(statement.value)
    return isinstance(statement, ir.Comment)


def _is_preamble(statement: ir.Statement, var: ir.Var) -> bool:
    if isinstance(statement, ir.Assign):
        return statement.var is not var
    return isinstance(statement, ir.Comment | ir.Evaluate)
