"""Types: what an Elixir value is certain to be, if evaluating it does not raise.

A type describes the Elixir value. How a target holds such a value is the printer's choice.
Unions are made by `passes.inference.lattice.join`, which keeps each type in one form.
"""

from __future__ import annotations

import enum
from dataclasses import dataclass
from typing import TypeAlias


class Basic(enum.Enum):
    ANY = "any"
    NIL = "nil"
    TRUE = "true"
    FALSE = "false"
    INT = "int"  # an integer that fits in 64 bits
    INTEGER = "integer"  # of any size
    FLOAT = "float"
    TEXT = "text"  # a binary that is UTF-8
    BINARY = "binary"
    ATOM = "atom"  # other than nil, true and false
    JSON = "json"  # nil, a boolean, a number, text, or a list or text-keyed map of these
    DATE = "Date"
    TIME = "Time"
    NAIVE_DATETIME = "NaiveDateTime"
    UTC_DATETIME = "DateTime"  # one in another zone is ANY
    DECIMAL = "Decimal"
    MAP_SET = "MapSet"


@dataclass(frozen=True, slots=True)
class Named:
    """One atom. A module is "Elixir.Shop.Order"."""

    name: str


@dataclass(frozen=True, slots=True)
class List:
    item: Type  # NEVER for `[]`


@dataclass(frozen=True, slots=True)
class Tuple:
    items: tuple[Type, ...]

    @property
    def tag(self) -> str | None:
        """The atom that leads it."""
        return self.items[0].name if self.items and isinstance(self.items[0], Named) else None


@dataclass(frozen=True, slots=True)
class Record:
    """A map, and no struct, with exactly these keys. `%{}` has none."""

    fields: tuple[tuple[str, Type], ...]  # sorted
    by_strings: bool = False  # otherwise its keys are atoms


@dataclass(frozen=True, slots=True)
class Dict:
    """A map, and no struct."""

    key: Type
    value: Type


@dataclass(frozen=True, slots=True)
class Args:
    """A job's args: a JSON object, of which some keys have a narrower type if they are there."""

    fields: tuple[tuple[str, Type], ...] = ()
    required: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class Struct:
    """`Program.models` has the types of its fields."""

    name: str
    # Narrower types that some fields are expected to have. They never reach a printer.
    given: tuple[tuple[str, Type], ...] = ()


@dataclass(frozen=True, slots=True)
class Function:
    params: tuple[Type, ...]
    result: Type


@dataclass(frozen=True, slots=True)
class Job:
    """The runtime's job object, in a variable of the kind JOB."""

    args: Type


@dataclass(frozen=True, slots=True)
class Opaque:
    """Counts as unknown, and never reaches a printer, but carries a type to later calls.

    With the name of a library's struct, such as MapSet, `of` is what that holds.
    """

    name: str
    of: Type


@dataclass(frozen=True, slots=True)
class Union:
    members: frozenset[Type]  # never just one, and none is a Union, ANY or Opaque


Type: TypeAlias = (
    Basic | Named | List | Tuple | Record | Dict | Args | Struct | Function | Job | Opaque | Union
)

ANY, NIL, TRUE, FALSE = Basic.ANY, Basic.NIL, Basic.TRUE, Basic.FALSE
INT, INTEGER, FLOAT = Basic.INT, Basic.INTEGER, Basic.FLOAT
TEXT, BINARY, ATOM, JSON = Basic.TEXT, Basic.BINARY, Basic.ATOM, Basic.JSON
DATE, TIME, DECIMAL, MAP_SET = Basic.DATE, Basic.TIME, Basic.DECIMAL, Basic.MAP_SET
NAIVE_DATETIME, UTC_DATETIME = Basic.NAIVE_DATETIME, Basic.UTC_DATETIME
NEVER = Union(frozenset())  # of code that always raises
BOOLEAN = Union(frozenset({TRUE, FALSE}))
ANY_ATOM = Union(frozenset({ATOM, NIL, TRUE, FALSE}))
NUMBER = Union(frozenset({INTEGER, FLOAT}))
OK = Named("ok")
# In a schema's association that was not preloaded.
NOT_LOADED = Struct("Ecto.Association.NotLoaded")


def members(type: Type) -> list[Type]:
    """The alternatives of a type, in an order that is the same in every run."""
    return sorted(type.members, key=text) if isinstance(type, Union) else [type]


def tagged(tag: str, *items: Type) -> Tuple:
    return Tuple((Named(tag), *items))


def text(type: Type) -> str:
    """Much as a `@spec` would write it."""
    match type:
        case Basic():
            return type.value
        case Named(name):
            return name.removeprefix("Elixir.") if name.startswith("Elixir.") else f":{name}"
        case List(item):
            return "[]" if item == NEVER else f"[{text(item)}]"
        case Tuple(items):
            return f"{{{', '.join(map(text, items))}}}"
        case Record(fields, False):
            return f"%{{{', '.join(f'{name}: {text(one)}' for name, one in fields)}}}"
        case Record(fields) | Args(fields):
            entries = [f'"{name}" => {text(one)}' for name, one in fields]
            return f"%{{{', '.join(entries + ['...'] * isinstance(type, Args))}}}"
        case Dict(key, value):
            return f"%{{{text(key)} => {text(value)}}}"
        case Struct(name) | Opaque(name):
            return f"%{name}{{}}"
        case Function(params, result):
            return f"({', '.join(map(text, params))} -> {text(result)})"
        case Job():
            return "job"
    return " | ".join(map(text, members(type))) or "no_return"
