"""Dates and times through the package time, where that gives what Elixir does."""

from functools import partial

from oban2ojs import ir
from oban2ojs.emit.go import holding, logic, values
from oban2ojs.emit.go import syntax as go
from oban2ojs.emit.go.constants import LONGEST_SECONDS
from oban2ojs.emit.go.scope import Scope
from oban2ojs.ir import types as ty
from oban2ojs.passes.inference.operator_types import constant_integer

_SECONDS = {"second": 1, "minute": 60, "hour": 3_600, "day": 86_400}
_PRECISIONS = ("second", "millisecond", "microsecond")
_COMPARED = {"DateTime": ty.UTC_DATETIME, "Date": ty.DATE}
_ORDERS = {"lt": "Before", "eq": "Equal", "gt": "After"}


def library_call(scope: Scope, node: ir.LibraryCall) -> go.Expr | None:
    """None, with nothing evaluated, if the library must be called."""
    first, *others = node.args
    held = scope.holder(first.type)
    match node.target[:2], first.type, others:
        case ("DateTime", "add"), ty.UTC_DATETIME, [amount]:
            return _later(scope, first, amount, "second")
        case ("DateTime", "add"), ty.UTC_DATETIME, [amount, ir.Atom(unit)] if unit in _SECONDS:
            return _later(scope, first, amount, unit)
        case ("DateTime", "truncate"), ty.UTC_DATETIME, [ir.Atom(unit)] if unit in _PRECISIONS:
            given = [scope.converted(first, held), go.Name(f"time.{unit.title()}")]
            return go.call("model.Truncate", *given, type=held, pure=True)
        case ("DateTime", "to_date"), ty.UTC_DATETIME, []:
            day = scope.holder(ty.DATE)
            return go.call("model.DateOf", scope.converted(first, held), type=day, pure=True)
        case ("DateTime", "to_naive"), ty.UTC_DATETIME, []:
            naive = scope.holder(ty.NAIVE_DATETIME)
            return go.call("model.NaiveOf", scope.converted(first, held), type=naive, pure=True)
        case ("DateTime", "to_unix"), ty.UTC_DATETIME, []:
            seconds = _method(scope.converted(first, held), "Unix", "int64")
            return go.call(go.INT, seconds, type=go.INT, pure=True)
        case ("DateTime", "diff"), ty.UTC_DATETIME, [other, *rest] if other.type is first.type:
            if span := _unit(rest):
                both = _operands(scope, (first, held), (other, held))
                return go.call("model.Diff", *both, span, type=go.INT, pure=True)
        case ("NaiveDateTime", "truncate"), ty.NAIVE_DATETIME, [ir.Atom(unit)] if (
            unit in _PRECISIONS
        ):
            span = go.Name(f"time.{unit.title()}")
            return _method(scope.converted(first, held), "Truncated", held, span)
        case ("Date", "diff"), ty.DATE, [other] if other.type is ty.DATE:
            later, earlier = _operands(scope, (first, held), (other, held))
            return _method(later, "DaysSince", go.INT, earlier)
        case ("Date", "day_of_week"), ty.DATE | ty.UTC_DATETIME, []:
            date = scope.converted(first, held)
            date = go.call("model.DateOf", date, pure=True) if held == holding.TIME else date
            return _method(date, "DayOfWeek", go.INT)
        case ("Date", "add"), ty.DATE, [days] if _is_short(days, "day"):
            date, count = _operands(scope, (first, held), (days, go.INT))
            return go.Call(go.Postfix(date, ".AddDays"), [count], held, pure=True)
    return None


def comparison(scope: Scope, node: ir.Binary) -> go.Expr | None:
    """For `DateTime.compare(a, b) == :lt` and its like."""
    match node:
        case ir.Binary(
            "==" | "!=", ir.LibraryCall((module, "compare", 2), (one, other)), ir.Atom(order)
        ) if order in _ORDERS and one.type is other.type is _COMPARED.get(module):
            held = scope.holder(one.type)
            left, right = _operands(scope, (one, held), (other, held))
            right = right if held == holding.TIME else go.Postfix(right, ".Time", holding.TIME)
            test = go.Call(go.Postfix(left, f".{_ORDERS[order]}"), [right], go.BOOL, pure=True)
            return test if node.operator == "==" else logic.negate(test)
    return None


def _method(receiver: go.Expr, name: str, type: str, *arguments: go.Expr) -> go.Expr:
    return go.Call(go.Postfix(receiver, f".{name}"), list(arguments), type, pure=True)


def _unit(given: list[ir.Expr]) -> go.Expr | None:
    match given:
        case []:
            return go.Name("time.Second")
        case [ir.Atom("day")]:
            return holding.lasting(values.scalar(24), "Hour")
        case [ir.Atom(unit)] if unit in (*_SECONDS, *_PRECISIONS):
            return go.Name(f"time.{unit.title()}")
    return None


def _operands(scope: Scope, *wanted: tuple[ir.Expr, str]) -> list[go.Expr]:
    return scope.ordered(partial(scope.converted, *one) for one in wanted)


def _is_short(amount: ir.Expr, unit: str) -> bool:
    count = constant_integer(amount)
    return count is not None and abs(count) * _SECONDS[unit] < LONGEST_SECONDS


def _later(scope: Scope, moment: ir.Expr, amount: ir.Expr, unit: str) -> go.Expr | None:
    if not _is_short(amount, unit):
        return None
    start, count = _operands(scope, (moment, holding.TIME), (amount, go.INT))
    if unit == "day":
        count, unit = go.Binary("*", count, values.scalar(24), go.INT), "hour"
    span = holding.lasting(count, unit.title())
    return go.Call(go.Postfix(start, ".Add"), [span], holding.TIME, pure=True)
