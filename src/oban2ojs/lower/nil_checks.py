"""Ecto refuses a comparison with nil as the query is built, which may be long before it runs."""

from collections.abc import Sequence

from oban2ojs import ir
from oban2ojs.ir.facts import is_pure
from oban2ojs.lower.builder import Builder
from oban2ojs.lower.choices import Alternative
from oban2ojs.lower.nodes import library_call

_CHECK = ir.Ref("Ecto.Query", "not_nil", 1)


def emit(b: Builder, options: Sequence[Alternative], compared: Sequence[Sequence[ir.Expr]]) -> None:
    """`compared` holds the values that each variant of a query compares."""
    common = [value for value in compared[0] if all(value in others for others in compared)]
    b.emit(*_checks(common))
    for option, values in zip(options, compared, strict=True):
        if own := _checks([value for value in values if value not in common]):
            b.emit(ir.If(option.test, own))


def _checks(values: Sequence[ir.Expr]) -> ir.Block:
    doubtful = filter(_may_be_nil, dict.fromkeys(values))
    return tuple(ir.Evaluate(library_call(*_CHECK[:2], value)) for value in doubtful)


def _may_be_nil(value: ir.Expr) -> bool:
    if isinstance(value, ir.Literal):
        return value.value is None
    return not isinstance(value, ir.Atom | ir.ListOf | ir.TupleOf | ir.MapOf)


def drop_last(b: Builder, checked: Sequence[Sequence[ir.Expr]]) -> None:
    """Each variant of the call that comes next checks these, so a check just before is needless."""
    for at in reversed(range(len(b.out))):
        match b.out[at]:
            case ir.Evaluate(ir.LibraryCall(target, (value,))) if target == _CHECK:
                if checked and all(value in values for values in checked):
                    del b.out[at]
            case ir.Assign(_, ir.LibraryCall(ir.Ref(_, "utc_now" | "utc_today", 0))):
                pass
            case ir.Assign(var, value) if is_pure(value) and not var.mutable:
                pass
            case _:
                return
