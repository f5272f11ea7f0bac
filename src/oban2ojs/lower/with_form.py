"""`with`, as early returns where it can be, and otherwise as matches that fall through."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from oban2ojs import ir
from oban2ojs.elixir.walk import statements
from oban2ojs.lower import closures, matching
from oban2ojs.lower.builder import Builder
from oban2ojs.lower.destination import RETURN, Destination, Use
from oban2ojs.lower.nodes import Untranslatable, clauses_of, failure, split_guard
from oban2ojs.model import terms as t

# With more steps than this, nesting them reads worse than a local function does.
_MOST_NESTED = 4
_HANDLER = "handle_mismatch"

_OnMismatch = Callable[[ir.Expr], ir.Block]


def lower(b: Builder, call: t.Call, to: Destination) -> ir.Expr | None:
    if "do" not in call.blocks:
        raise Untranslatable("a malformed with")
    form = _With(b, call, to)
    steps = sum(map(_can_fail, call.args))
    returns = to.use is Use.RETURN
    if steps <= 1:
        form.run(form.unmatched, with_else=True)
    elif not returns and (steps > _MOST_NESTED or not form.has_brief_else()):
        inner = b.nested()
        inner.deliver(call, RETURN)
        return ir.Apply(closures.close(b, (), inner, "run_steps"), ())
    elif form.has_brief_else():
        form.run(form.handle)
    elif steps <= _MOST_NESTED:
        step = ir.Var("step", mutable=True, synthetic=True)
        b.emit(ir.Declare(step))
        form.run(lambda _: (), shared=step)
        b.emit(*form.handle(step))
    else:
        step = ir.Var("step", synthetic=True)
        handler = b.nested()
        handler.emit(*_With(b, call, RETURN, commented=False).handle(step))
        function = b.hold(closures.close(b, (step,), handler, _HANDLER), _HANDLER)
        form.run(lambda value: (ir.Return(ir.Apply(function, (value,))),))
    return None


def _can_fail(step: t.Term) -> bool:
    return isinstance(step, t.Binary) and step.operator == "<-" and not isinstance(step.left, t.Var)


class _With:
    def __init__(self, b: Builder, call: t.Call, to: Destination, commented: bool = True) -> None:
        self._b, self._call, self._to = b, call, to
        self._else = clauses_of(call.blocks["else"], 1) if "else" in call.blocks else ()
        # `else` sees none of the steps' variables.
        self._outer = b.nested()
        if not commented and b.comments:
            self._outer.comments = b.comments.split_off(call.blocks["else"])

    def has_brief_else(self) -> bool:
        """Whether what follows a mismatch is short enough to repeat after every step."""
        match self._else:
            case ():
                return True
            case (t.Clause((t.Var(),), None, body),):
                return len(parts := statements(body)) == 1 and _is_brief(parts[0])
        return False

    def unmatched(self, value: ir.Expr) -> ir.Block:
        if self._else:
            return failure("WithClauseError", term=value)
        inner = self._outer.nested()
        inner.finish(value, self._to)
        return tuple(inner.out)

    def handle(self, value: ir.Expr) -> ir.Block:
        """What follows a step that did not match."""
        inner = self._outer.nested()
        if self.has_brief_else():
            # The `else` is lowered before the body, so it would take the body's comments.
            inner.comments = None
        matching.match_value(inner, value, self._else_arms(inner), self.unmatched)
        return tuple(inner.out)

    def _else_arms(self, b: Builder) -> list[matching.Arm]:
        return matching.arms(b, self._else, self._to)

    def run(
        self, on_mismatch: _OnMismatch, shared: ir.Var | None = None, with_else: bool = False
    ) -> None:
        """Emits the steps. `shared` holds each one's value in turn, for an `else` to read."""

        def proceed(b: Builder, steps: Sequence[t.Term]) -> None:
            for position, step in enumerate(steps):
                b.comments_before(step)
                if not isinstance(step, t.Binary) or step.operator != "<-":
                    b.run(step)
                elif not _can_fail(step):
                    b.run(t.Binary("=", step.left, step.right, at=step.at))
                else:
                    with b.deeper():
                        return attempt(b, step, steps[position + 1 :])
            return b.deliver(self._call.blocks["do"], self._to)

        def attempt(b: Builder, step: t.Binary, rest: Sequence[t.Term]) -> None:
            pattern, guard = split_guard(step.left)
            start = len(b.out)
            value = b.value(step.right, "step")
            if b.comments:
                b.out[start:start] = b.comments.inside(step)
            arm = matching.Arm(
                b.nested(), (pattern,), guard, lambda inner: proceed(inner, rest), shared is None
            )
            arms = [arm, *self._else_arms(self._outer)] if with_else else [arm]
            is_call = isinstance(value, ir.Call | ir.PortCall | ir.LibraryCall | ir.Apply)
            holder = shared or (ir.Var("step", synthetic=True) if is_call else None)
            matching.match_value(b, value, arms, on_mismatch, holder)

        inner = self._b.nested()
        proceed(inner, self._call.args)
        self._b.emit(*inner.out)


def _is_brief(term: t.Term) -> bool:
    if isinstance(term, t.Tuple):
        return all(isinstance(item, t.Var | t.Atom | t.Number) for item in term.items)
    return isinstance(term, t.Var | t.Atom | t.Number)
