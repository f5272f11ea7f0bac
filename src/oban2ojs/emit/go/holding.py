"""Which Go type holds a value of each Elixir type, and the conversions between them.

`any`, `bool`, `int`, `float64`, `string`, `ex.Atom` and `[]any` are Elixir values as they stand.
Each of the others is a `Native`, and must be converted before the library may see it.
"""

import json
import re
from collections.abc import Mapping

from oban2ojs.emit.go import literals, values
from oban2ojs.emit.go import syntax as go
from oban2ojs.ir import types as ty
from oban2ojs.ir.type_data import encode
from oban2ojs.passes.inference import lattice


class Native(str):
    """The text of a Go type that is not an Elixir value."""


class Pointer(Native):
    """To a model. It may also be nil, or stand for an association that is not loaded."""

    struct: str  # its module, or for a map with known keys the text of its type

    @property
    def is_record(self) -> bool:
        return self.struct.startswith("%")


class Slice(Native):
    item: str


class Many(Native):
    item: str


class Nullable(Native):
    item: str


class Enum(Native):
    """Empty for nil."""

    constants: Mapping[str, str]  # by atom


class Several(Native):
    """A tuple as several results. Only `go.Values` has this type."""

    parts: tuple[str | ty.Type, ...]  # each element's Go type, or its one value, which is left out


ERROR = Native("error")  # only one that was returned is ever read as a value
TIME = Native("time.Time")
SET = Native("model.Set")
SCALARS = (go.BOOL, go.INT, go.FLOAT, go.STRING, go.ATOM)
_BASICS: dict[ty.Type, str] = {
    ty.TRUE: go.BOOL,
    ty.FALSE: go.BOOL,
    ty.INT: go.INT,
    ty.FLOAT: go.FLOAT,
    ty.TEXT: go.STRING,
    ty.BINARY: go.STRING,
    ty.ATOM: go.ATOM,
    ty.UTC_DATETIME: TIME,
    ty.DATE: Native("model.Date"),
    ty.NAIVE_DATETIME: Native("model.NaiveDateTime"),
    ty.DECIMAL: Native("model.Decimal"),
    ty.MAP_SET: SET,
}
# Their `String` is Elixir's `to_string`.
PRINTABLE = (_BASICS[ty.DATE], _BASICS[ty.NAIVE_DATETIME], _BASICS[ty.DECIMAL])
MOMENTS = (TIME, _BASICS[ty.DATE], _BASICS[ty.NAIVE_DATETIME])
STRUCTS = {ty.text(one): _BASICS[one] for one in (ty.UTC_DATETIME, ty.DATE, ty.NAIVE_DATETIME)}
DURATION = Native("time.Duration")  # of a timeout, which Elixir has in milliseconds
_MOST_RESULTS = 4
_NULLABLES = {go.BOOL: "Bool", go.INT: "Int", go.FLOAT: "Float", go.STRING: "String", TIME: "Time"}
_ZEROS = {
    go.BOOL: "false",
    go.INT: "0",
    go.FLOAT: "0",
    DURATION: "0",
    go.STRING: '""',
    go.ATOM: '""',
}


def slice_of(item: str) -> str:
    if item == go.ANY:
        return go.LIST
    made = Slice(f"[]{item}")
    made.item = item
    return made


def item_of(type: str) -> str | None:
    """None unless it is a slice."""
    return type.item if isinstance(type, Slice) else go.ANY if type == go.LIST else None


def _nullable(item: str) -> Nullable:
    made = Nullable(f"null.{_NULLABLES.get(item, f'Value[{item}]')}")
    made.item = item
    return made


def holder(type: ty.Type, models: Mapping[str, Pointer]) -> str:
    """The Go type. `models` has that of each struct and record that has one."""
    cases = ty.members(type)
    present = [case for case in cases if case not in (ty.NIL, ty.NOT_LOADED)]
    held = {_case_holder(case, models) for case in present}
    if len(held) != 1 or go.ANY in held:
        return go.ANY
    [only] = held
    item = item_of(only)
    if isinstance(only, Pointer) or present == cases:
        return only
    if ty.NOT_LOADED not in cases:
        return go.ANY if item or only == go.ATOM else _nullable(only)
    if not isinstance(item, Pointer):
        return go.ANY
    many = Many(f"model.Many[{item}]")
    many.item = item
    return many


def _case_holder(case: ty.Type, models: Mapping[str, Pointer]) -> str:
    match case:
        case ty.Named():
            return go.ATOM
        case ty.Struct(name):
            return models.get(name, go.ANY)
        case ty.Record():
            return models.get(ty.text(case), go.ANY)
        case ty.List(item):
            return slice_of(holder(item, models))
        case ty.Job():
            return go.JOB
    return _BASICS.get(case, go.ANY)


def results_holder(type: ty.Type, models: Mapping[str, Pointer]) -> str:
    """Like `holder`, for what a function gives."""
    if not isinstance(type, ty.Tuple) or len(type.items) > _MOST_RESULTS:
        return holder(type, models)
    parts = tuple(one if _is_fixed(one) else holder(one, models) for one in type.items)
    several = Several(", ".join(part for part in parts if isinstance(part, str)))
    several.parts = parts
    return several or go.ANY


def _is_fixed(type: ty.Type) -> bool:
    return type is ty.NIL or isinstance(type, ty.Named)


def elements(value: go.Values) -> list[go.Expr]:
    assert isinstance(value.type, Several)
    given = iter(value.items)
    return [
        next(given)
        if isinstance(part, str)
        else values.atom(part.name)
        if isinstance(part, ty.Named)
        else go.NIL
        for part in value.type.parts
    ]


def has_model(type: str) -> bool:
    return isinstance(type, Pointer) or (isinstance(type, Slice) and has_model(type.item))


def name_for(type: str) -> str:
    """For a variable that holds a model or a list of them. Empty for any other."""
    if isinstance(type, Slice) and isinstance(type.item, Pointer) and (one := name_for(type.item)):
        plural = re.sub(r"(?<=[^aeiou])y$", "ie", one)
        return plural + ("es" if plural.endswith(("s", "x", "ch", "sh")) else "s")
    if not isinstance(type, Pointer):
        return ""
    return "row" if type.is_record else literals.unexported(type.struct.rpartition(".")[2])


def zero(type: str) -> go.Expr:
    if isinstance(type, Several):
        return go.Values([zero(part) for part in type.parts if isinstance(part, str)], type)
    if type == go.ANY or type.startswith(("*", "[]", "func")):
        return go.NIL
    return go.Literal('""' if isinstance(type, Enum) else _ZEROS.get(type, type + "{}"), type)


def term(value: go.Expr) -> go.Expr:
    """The Elixir value."""
    if not isinstance(value.type, Native):
        return value
    match value:
        case go.Values():
            return values.tuple_of(list(map(term, elements(value))))
        case go.Call(function=go.Name(text="model.Now")):
            return go.call("ex.DateTimeUtcNow")
        case go.Call(function=go.Name(text="model.NewSet"), arguments=[]):
            return go.call("ex.MapSetNew", pure=True)
        case go.Call(function=go.Name(text="model.Today")):
            return go.call("ex.DateUtcToday")
        case go.Call(function=go.Name(text=name), arguments=[inner]) if name == "null.From":
            return term(inner)
        case go.Composite(items=items) if isinstance(value.type, Slice):
            return go.Composite(go.LIST, list(map(term, items)))
    return go.call("ex.Term", value, pure=True)


def boxed(value: go.Expr) -> go.Expr:
    """The Elixir value as an interface, which may be compared with any constant or asserted."""
    value = term(value)
    if value.type == go.ANY and value is not go.NIL:
        return value
    return go.call("any", value, pure=True)


def convert(value: go.Expr, wanted: str) -> go.Expr:
    """For a value whose Elixir type `wanted` holds. It compiles even in dead code."""
    held = value.type
    if isinstance(wanted, Several):
        return _spread(value, wanted)
    if isinstance(held, Several):
        return convert(term(value), wanted)
    if held == wanted:
        return value
    if wanted == go.ANY:
        return term(value)
    if wanted == DURATION:
        return _duration(value)
    if value is go.NIL and isinstance(wanted, Pointer | Nullable | Enum):
        return zero(wanted)
    if isinstance(held, Nullable) and held.item == wanted:
        return go.Postfix(value, ".V", wanted)
    if isinstance(held, Many) and slice_of(held.item) == wanted:
        return go.Postfix(value, ".Items", wanted)
    if isinstance(held, Enum) and wanted == go.ATOM:
        return go.call(go.ATOM, value, type=wanted, pure=True)
    if isinstance(wanted, Nullable) and held == wanted.item:
        return go.call("null.From", value, type=wanted, pure=True)
    if isinstance(wanted, Enum) and (constant := enum_constant(wanted, value)):
        return constant
    if isinstance(value, go.Composite) and item_of(held) and (item := item_of(wanted)):
        return go.Composite(wanted, [convert(one, item) for one in value.items])
    if held == go.ANY and value is not go.NIL and wanted in (*SCALARS, go.LIST):
        return go.Postfix(value, f".({wanted})", wanted)
    return go.call(f"ex.As[{wanted}]", term(value), type=wanted, pure=True)


def milliseconds(count: go.Expr, units: str) -> go.Expr:
    """`:timer.minutes(count)` and its like."""
    span = lasting(count, units.title().removesuffix("s"))
    counted = go.Call(go.Postfix(span, ".Milliseconds"), [], "int64", pure=True)
    return go.call(go.INT, counted, type=go.INT, pure=True)


def _duration(value: go.Expr) -> go.Expr:
    match value:
        case go.Call(_, [go.Call(go.Postfix(span, ".Milliseconds"))]) if value.type == go.INT:
            if isinstance(value.function, go.Name) and value.function.text == go.INT:
                return span
    return lasting(convert(value, go.INT), "Millisecond")


def lasting(count: go.Expr, unit: str) -> go.Expr:
    """So many of a unit of the package time."""
    if not all(
        isinstance(part, go.Literal | go.Binary) or _is_const(part) for part in go.walk(count)
    ):
        count = go.call(DURATION, count, pure=True)
    return go.Binary("*", count, go.Name(f"time.{unit}"), DURATION)


def _is_const(value: go.Expr) -> bool:
    return isinstance(value, go.Name) or (isinstance(value, go.Variable) and value.is_const)


def _spread(value: go.Expr, wanted: Several) -> go.Values:
    """Unless it is several values already, `value` is read once for each."""
    count = len(wanted.parts)
    items = elements(value) if isinstance(value, go.Values) else []
    if len(items) != count:
        items = [go.call("ex.Elem", term(value), values.scalar(at)) for at in range(count)]
    pairs = zip(items, wanted.parts, strict=True)
    return go.Values([convert(one, part) for one, part in pairs if isinstance(part, str)], wanted)


def enum_constant(enum: Enum, value: go.Expr) -> go.Expr | None:
    """The enum's own constant for an atom that is written out."""
    if isinstance(value, go.Name) and value.type == go.ATOM:
        for name, constant in enum.constants.items():
            if values.atom(name).text == value.text:
                return go.Name(f"model.{constant}", enum, constant=True)
    return None


def may_be(type: ty.Type, case: ty.Type) -> bool:
    return lattice.is_unknown(type) or case in lattice.cases(type)


def written(type: ty.Type) -> str:
    """A type as `ex.Expect` reads it."""
    cases = ty.members(type)
    if cases and all(isinstance(case, ty.Basic) for case in cases):
        return "|".join(map(ty.text, cases))
    return json.dumps(encode(type), separators=(",", ":"), ensure_ascii=False)


def expected(value: go.Expr, source: str, type: ty.Type) -> go.Expr:
    """The value, once it is checked."""
    description = go.Literal(literals.string(written(type)), go.STRING)
    return go.call("ex.Expect", term(value), values.string(source), description)
