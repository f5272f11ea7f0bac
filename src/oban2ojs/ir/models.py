"""The application's structs and Ecto schemas, and the types that functions take and give."""

import enum
from collections.abc import Mapping
from typing import NamedTuple

from oban2ojs.ir import types as ty
from oban2ojs.ir.expressions import Expr, Ref
from oban2ojs.model.source import Span

ASSOCIATIONS = ("belongs_to", "has_one", "has_many", "many_to_many")


class ModelField(NamedTuple):
    name: str
    type: ty.Type  # with nil wherever Ecto allows it, and NOT_LOADED for an association
    declared: str = ""  # as in "string", "array:id", "enum" or "belongs_to"
    column: str | None = None  # None if the table has none for it
    default: Expr | None = None  # a constant; None for nil, or for one that is computed
    values: tuple[str, ...] = ()  # of an `Ecto.Enum`, in their order
    is_key: bool = False


class Model(NamedTuple):
    """A value may have more keys than these, as `__meta__`, and a conversion must keep them."""

    name: str  # the module
    fields: tuple[ModelField, ...]
    span: Span | None = None  # None for a dependency's
    table: str | None = None
    is_exception: bool = False

    def field(self, name: str) -> ModelField | None:
        return next((one for one in self.fields if one.name == name), None)


class Use(enum.IntEnum):
    """The most that any caller makes of a function's value."""

    IGNORED = 0
    # It can only become the job's outcome, which is the same for nil as for any value other than
    # `:discard` and the pairs that `:ok`, `:error`, `:cancel`, `:discard` or `:snooze` leads.
    OUTCOME = 1
    VALUE = 2


class Signature(NamedTuple):
    params: tuple[ty.Type, ...]
    result: ty.Type = ty.ANY  # NIL if it is IGNORED, whatever a port really returns
    use: Use = Use.VALUE
    # It was written when every function took and gave Elixir values, and failed by a panic in Go.
    is_untyped: bool = False


class Pins(NamedTuple):
    """What written code depends on, and inference must therefore keep."""

    signatures: Mapping[Ref, Signature] = {}
    # The models that must stay, each with the fields that must stay without a type.
    models: Mapping[str, frozenset[str]] = {}
