"""How a Go function gives an Elixir value: as a result, as an error, or as both."""

from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple

from oban2ojs import ir
from oban2ojs.emit.go import holding, values
from oban2ojs.emit.go import syntax as go
from oban2ojs.emit.go.models import Models
from oban2ojs.ir import types as ty
from oban2ojs.passes.inference import lattice

# The tags of the pairs that are held as errors, and what makes each.
FAILURES = {
    "error": "runtime.Fail",
    "cancel": "runtime.Cancel",
    "discard": "runtime.Discard",
    "snooze": "runtime.Snooze",
}


@dataclass(frozen=True, slots=True)
class Shape:
    held: str = ""  # the Go type of its first result. Without one it gives nil, or `:ok`
    is_ok: bool = False  # that result is the payload of `{:ok, _}`, or with none it gives `:ok`
    failures: frozenset[str] = frozenset()  # the tags of the pairs that it returns as errors
    raises: bool = False  # it returns what it raises as an error too, where others panic
    is_outcome: bool = False  # nil completes the job, and any result has been noted in the context
    type: ty.Type = ty.ANY  # of the first result
    always_fails: bool = False  # its error is never nil

    @property
    def has_error(self) -> bool:
        return self.raises or bool(self.failures)

    @property
    def results(self) -> str:
        if not self.held:
            return "error" * self.has_error
        if self.has_error:
            return f"({self.held}, error)"
        return f"({self.held})" if self.is_several and "," in self.held else self.held

    @property
    def is_several(self) -> bool:
        return isinstance(self.held, holding.Several)


UNTYPED = Shape(go.ANY)
OUTCOME = Shape(failures=frozenset(FAILURES), raises=True, is_outcome=True)


class Split(NamedTuple):
    """What a call gave, in Go's two variables."""

    shape: Shape
    value: go.Expr | None
    err: go.Expr | None  # None once it is known to be nil
    has_failed: bool = False

    @property
    def failed(self) -> "Split":
        return self._replace(has_failed=True)

    @property
    def succeeded(self) -> "Split":
        return self._replace(err=None)

    def narrowed(self, type: ty.Type) -> "Split":
        if not self.err or self.has_failed or lattice.is_unknown(type) or type == ty.NEVER:
            return self
        sides = {failure_tag(case) is None for case in lattice.cases(type)}
        return self if len(sides) > 1 else self.succeeded if sides.pop() else self.failed

    @property
    def whole(self) -> go.Expr:
        """As one value, of whatever Go type."""
        if self.err and self.has_failed:
            return self.err
        value = self.value or (values.atom("ok") if self.shape.is_ok else go.NIL)
        if isinstance(value, go.Values):
            value = holding.term(value)
        if self.value and self.shape.is_ok:
            value = values.tagged("ok", holding.term(value))
        if self.err:
            return go.call("ex.Either", self.err, holding.term(value), pure=True)
        return value


def failure_tag(case: ty.Type) -> str | None:
    is_pair = isinstance(case, ty.Tuple) and len(case.items) == 2
    return case.tag if is_pair and isinstance(case, ty.Tuple) and case.tag in FAILURES else None


@lru_cache(maxsize=4096)
def may_be_tagged(type: ty.Type, tags: tuple[str, ...] = tuple(FAILURES)) -> bool:
    return any(lattice.overlaps(type, ty.tagged(tag, ty.ANY)) for tag in tags)


def decides_outcome(type: ty.Type) -> bool:
    """Whether the job may end otherwise than it would for nil."""
    return may_be_tagged(type, ("ok", *FAILURES)) or lattice.overlaps(type, ty.Named("discard"))


def shape_of(signature: ir.Signature, models: Models, raises: bool, spreads: bool = True) -> Shape:
    """With `spreads`, a tuple is several results."""
    if signature.is_untyped:
        return Shape(go.ANY, raises=raises)
    holder = partial(holding.results_holder if spreads else holding.holder, models=models.pointers)
    cases = ty.members(signature.result)
    failures = frozenset(filter(None, map(failure_tag, cases)))
    match rest := [case for case in cases if not failure_tag(case)]:
        case [] | [ty.NIL] | [ty.OK]:
            return Shape("", rest == [ty.OK], failures, raises, always_fails=not rest)
        case [ty.Tuple((ty.OK, payload))]:
            return Shape(holder(payload), True, failures, raises, type=payload)
    type = lattice.union(rest)
    # A pair that any atom may lead could not be told from the errors.
    if (held := holder(type)) == go.ANY or may_be_tagged(type):
        return Shape(go.ANY, raises=raises, type=signature.result)
    return Shape(held, False, failures, raises, type=type)


def held_apart(type: ty.Type, models: Models) -> Shape | None:
    """For a variable that is best held as a result and an error, as a call gives them."""
    shape = shape_of(ir.Signature((), type), models, raises=False, spreads=False)
    return shape if shape.failures and not isinstance(shape.held, holding.Slice) else None


def plain(type: ty.Type, held: str, raises: bool) -> Shape:
    """Of a function whose one result is its whole value."""
    return Shape(held, raises=raises, type=type)


def callback_shape(function: ty.Function, models: Models) -> Shape:
    """Of a closure that a port is given."""
    return plain(function.result, models.holder(function.result), raises=True)


def parameter_type(type: ty.Type, models: Models) -> str:
    """Of a port."""
    if not isinstance(type, ty.Function):
        return go.ANY if isinstance(type, ty.Job) else models.holder(type)
    parameters = ", ".join([go.CONTEXT, *map(models.holder, function_parameters(type))])
    return f"func({parameters}) {callback_shape(type, models).results}"


def function_parameters(function: ty.Function) -> list[ty.Type]:
    return [ty.ANY if isinstance(one, ty.Job) else one for one in function.params]


def separated(shape: Shape, results: list[go.Expr]) -> go.Expr:
    """The results of that shape, from an Elixir value and an error."""
    if not shape.held:
        return go.call("ex.ErrorOf", *results)
    if shape.held == go.ANY and not shape.is_ok:
        return go.Values(results)
    return go.call(f"ex.{'Ok' if shape.is_ok else 'Value'}Of[{shape.held}]", *results)
