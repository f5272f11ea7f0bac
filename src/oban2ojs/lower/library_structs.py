"""The structs that come with Elixir, and whose fields the generated library knows."""

from __future__ import annotations

from oban2ojs import ir
from oban2ojs.elixir.index import Index
from oban2ojs.elixir.scope import Scope
from oban2ojs.lower.nodes import NIL, module_atom

_ZERO = ir.Literal(0)
_CALENDAR = {"calendar": module_atom("Calendar.ISO")}
_FRACTION = {"microsecond": ir.TupleOf((_ZERO, _ZERO))}
_DATE = dict.fromkeys(("year", "month", "day"), NIL)
_TIME: dict[str, ir.Expr] = {**dict.fromkeys(("hour", "minute", "second"), NIL), **_FRACTION}
_ZONE = dict.fromkeys(("time_zone", "zone_abbr", "utc_offset", "std_offset"), NIL)
_UNITS = ("year", "month", "week", "day", "hour", "minute", "second")
_URI = ("scheme", "authority", "userinfo", "host", "port", "path", "query", "fragment")
_DEFAULTS: dict[str, dict[str, ir.Expr]] = {
    "Date": {**_DATE, **_CALENDAR},
    "DateTime": {**_DATE, **_TIME, **_ZONE, **_CALENDAR},
    "Duration": {**dict.fromkeys(_UNITS, _ZERO), **_FRACTION},
    "MapSet": {"map": ir.MapOf(()), "version": ir.Literal(2)},
    "NaiveDateTime": {**_DATE, **_TIME, **_CALENDAR},
    "Range": dict.fromkeys(("first", "last", "step"), NIL),
    "Time": {**_TIME, **_CALENDAR},
    "URI": dict.fromkeys(_URI, NIL),
}
# The structs that the generated library can print, compare and enumerate.
KNOWN = frozenset({*_DEFAULTS, "Date.Range", "Decimal", "File.Stream", "Regex", "Stream"})
# `inspect` leaves out the units of a duration that are zero.
DURATION = ir.Struct(
    (*_UNITS, "microsecond"),
    None,
    False,
    None,
    dict.fromkeys(_UNITS, "0") | {"microsecond": "{0, 0}"},
)


def is_elixirs(index: Index, scope: Scope, module: str | None) -> bool:
    """False where the name is the application's, or `use Timex` has made it an alias."""
    own = index.module(scope.module or "")
    is_alias = module == "Duration" and own and any(use.module == "Timex" for use in own.uses)
    return not is_alias and not index.declares(module or "")


def has_defaults(index: Index, scope: Scope, module: str | None) -> bool:
    return module in _DEFAULTS and is_elixirs(index, scope, module)


def build(module: str, given: ir.MapOf) -> ir.MapOf:
    named = {key.name for key, _ in given.entries if isinstance(key, ir.Atom)}
    rest = [
        (ir.Atom(name), value) for name, value in _DEFAULTS[module].items() if name not in named
    ]
    return ir.MapOf((*given.entries, *rest), module)
