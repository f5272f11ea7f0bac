"""Between Python's own types and the values that translated code works on."""

import dataclasses
import enum
import math
import os
from collections.abc import Iterator, Mapping
from collections.abc import Set as AbstractSet
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from pathlib import PurePath
from uuid import UUID

from .chars import to_decimal
from .enumerable import iterate, new_set, new_stream
from .errors import NotPorted, argument_error, rescued
from .iso import new_date, new_time, offset_seconds, zone_fields
from .values import (
    Atom,
    Struct,
    Term,
    as_map,
    atom,
    binary,
    key,
    new_struct,
    tuple_of,
    unkey,
)

_UNCHANGED = frozenset({str, int, bool, Atom, type(None)})
_TIMES = ("Date", "Time", "NaiveDateTime", "DateTime", "Decimal")


@dataclasses.dataclass(frozen=True)
class Secret:
    """A value that is read from an environment variable at the moment when it is needed."""

    variable: str
    kind: type[str] | type[int] = str

    def read(self) -> str | int:
        try:
            return self.kind(os.environ[self.variable])
        except (KeyError, ValueError):
            raise NotPorted(f"the environment variable {self.variable}") from None


class _DateTime(datetime):
    """Keeps the struct that it was read from, whose precision a `datetime` has no place for."""

    struct: Struct


class _Time(time):
    struct: Struct


def _from_time(value: time | datetime) -> Struct:
    fraction = (value.microsecond, 6 if value.microsecond else 0)
    return new_time(value.hour, value.minute, value.second, fraction)


def _from_datetime(value: datetime) -> Struct:
    if value.utcoffset() is None:
        return Struct("NaiveDateTime", normalize(value.date()) | _from_time(value))
    zone = getattr(value.tzinfo, "key", None) or ""
    if "/" not in zone:
        value, zone = value.astimezone(UTC), "Etc/UTC"
    return Struct("DateTime", _from_datetime(value.replace(tzinfo=None)) | zone_fields(value, zone))


def _from_decimal(value: Decimal) -> Struct:
    negative, digits, exponent = value.as_tuple()
    sign = -1 if negative else 1
    if not value.is_finite():
        return new_struct(
            "Decimal", sign=sign, coef=Atom.NaN if value.is_nan() else Atom.inf, exp=0
        )
    return new_struct("Decimal", sign=sign, coef=int("".join(map(str, digits))), exp=exponent)


def normalize(value: object) -> Term:
    """What a port returned, as an Elixir value. Objects of other types pass through untouched."""
    if type(value) in _UNCHANGED:
        return value
    match value:
        case enum.Enum():
            return atom(value.name.lower())
        case float() if not math.isfinite(value):
            raise argument_error(f"Elixir has no float {value}")
        case float():
            return float(value)
        case int():
            return int(value)
        case str() | UUID() | PurePath():
            return str(value)
        case bytes() | bytearray() | memoryview():
            return binary(bytes(value))
        case list() | range():
            return [normalize(item) for item in value]
        case tuple():
            return tuple_of(map(normalize, value))
        case Mapping():
            return as_map({key(normalize(unkey(k))): normalize(v) for k, v in value.items()})
        case AbstractSet():
            return new_set(map(normalize, value))
        case _DateTime(struct=struct) | _Time(struct=struct):
            return struct
        case type() if "_module" in vars(value):
            return vars(value)["_module"]
        case datetime():
            return _from_datetime(value)
        case date():
            return new_date(value.year, value.month, value.day)
        case time():
            return _from_time(value)
        case Decimal():
            return _from_decimal(value)
        case Secret():
            return value.read()
        case Exception():
            return rescued(value)
        case Iterator():
            return new_stream(lambda: map(normalize, value))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        names = [field.name for field in dataclasses.fields(value)]
        return {Atom(name): normalize(getattr(value, name)) for name in names}
    return value


def _native_struct(value: Struct) -> object:
    match value.module_name:
        case "Date":
            return _native_date(value)
        case "Time":
            return _native_time(value)
        case "NaiveDateTime":
            return datetime.combine(_native_date(value), _native_time(value))
        case "DateTime":
            zone = timezone(timedelta(seconds=offset_seconds(value)))
            return datetime.combine(_native_date(value), _native_time(value), zone)
        case "Decimal":
            return to_decimal(value)
        case "MapSet" | "Range" | "Date.Range" | "Stream":
            return [native(item) for item in iterate(value)]
    return native(value.fields)


def _native_date(value: Struct) -> date:
    return date(value[Atom.year], value[Atom.month], value[Atom.day])


def _native_time(value: Struct) -> time:
    return time(
        value[Atom.hour], value[Atom.minute], value[Atom.second], value[Atom.microsecond][0]
    )


def native(value: Term) -> Term:
    """An argument of a port as plain Python: atoms become strings, a DateTime a `datetime`."""
    if isinstance(value, Struct):
        return _native_struct(value)
    if isinstance(value, dict):
        return {_native_key(name): native(item) for name, item in value.items()}
    if isinstance(value, list):
        return [native(item) for item in value]
    if isinstance(value, tuple):
        return tuple(map(native, value))
    return str(value) if isinstance(value, Atom) else value


def _native_key(stored: Term) -> object:
    plain = native(unkey(stored))
    return stored if isinstance(plain, list | dict) else plain


def native_times(value: Term, kind: Term) -> Term:
    """A value of this type with Python's own dates, times and decimals, wherever it has those."""
    if not _has_times(kind):
        return value
    match kind, value:
        case str(), Struct() if value.module_name == kind:
            return _native_exactly(value)
        case ["union", *members], _:
            for member in members:
                value = native_times(value, member)
        case ["list", item], list():
            return [native_times(one, item) for one in value]
        case ["tuple", *items], tuple() if len(items) == len(value):
            if items[0][0] != "atom" or value[0] is Atom(items[0][1]):
                return tuple_of(map(native_times, value, items))
        case ["dict", _, item], dict() if type(value) is dict:
            return {name: native_times(one, item) for name, one in value.items()}
    return value


def _has_times(kind: Term) -> bool:
    if isinstance(kind, str):
        return kind in _TIMES
    parts = kind[2:] if kind[0] == "dict" else kind[1:]
    return kind[0] in ("union", "list", "tuple", "dict") and any(map(_has_times, parts))


def _native_exactly(value: Struct) -> object:
    try:
        plain: Term = _native_struct(value)
    except ValueError:
        raise NotPorted(f"a {value.module_name} that Python cannot hold") from None
    if not isinstance(plain, datetime | time):
        return plain
    kept: _DateTime | _Time = (
        _DateTime.combine(plain, plain.timetz())
        if isinstance(plain, datetime)
        else _Time.fromisoformat(plain.isoformat())
    )
    kept.struct = value
    return kept


def elixir_times(value: Term) -> Term:
    """Undoes `native_times`, and turns a model's class into its module. The rest stays as it is."""
    if isinstance(value, date | time | Decimal | type):
        return normalize(value)
    if type(value) is dict:
        items = list(value.values())
    elif isinstance(value, list | tuple):
        items = list(value)
    else:
        return value
    changed = [item if type(item) in _UNCHANGED else elixir_times(item) for item in items]
    if all(new is old for new, old in zip(changed, items, strict=True)):
        return value
    if isinstance(value, dict):
        return dict(zip(value, changed, strict=True))
    return changed if isinstance(value, list) else tuple_of(changed)


def with_decimals(value: Term) -> Term:
    """A Python time as a column of microseconds gives it: with six decimals, even if all are 0."""
    if not isinstance(value, datetime | time) or hasattr(value, "struct"):
        return value
    return as_map(normalize(value) | {Atom.microsecond: (value.microsecond, 6)})
