"""A query as the tool holds it while its clauses are added."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeAlias, TypeVar

from oban2ojs import ir
from oban2ojs.elixir import values as v

_Held = TypeVar("_Held")


class Part:
    """Every piece of a query, so that one can be walked."""


@dataclass(frozen=True)
class Named(Part):
    name: str
    is_parents: bool = False


# In a `dynamic`, a negative number counts back from the last source of the query that it joins.
Binding: TypeAlias = int | Named


@dataclass(frozen=True)
class Field(Part):
    binding: Binding
    name: str
    is_column: bool = False  # named by a string, and so without a type


@dataclass(frozen=True)
class Within(Part):
    """A type made of another: "array" or "map", "in" for a list of them, "out" for an item."""

    kind: str
    inner: Wanted


@dataclass(frozen=True)
class Several(Part):
    items: tuple[Wanted, ...]


# The type that a value must have. A Field stands for its own type.
Wanted: TypeAlias = "ir.FieldType | Field | Within | Several"
Plain: TypeAlias = "bool | int | float | str | bytes | v.Atom | tuple[Plain, ...] | None"


@dataclass(frozen=True, eq=False)
class Param(Part):
    value: ir.Expr
    wanted: Wanted = "any"
    is_compared: bool = False  # so it may not be nil


@dataclass(frozen=True)
class Const(Part):
    value: Plain
    wanted: Wanted = "any"


@dataclass(frozen=True)
class Op(Part):
    """An operator or a function by Ecto's name for it, or a "list" or a "tuple"."""

    name: str
    args: tuple[Node, ...]


@dataclass(frozen=True)
class Fragment(Part):
    parts: tuple[str | Node, ...]


@dataclass(frozen=True)
class Cast(Part):
    operand: Node
    wanted: Wanted


@dataclass(frozen=True)
class Row(Part):
    """A whole source, or those fields of it that `map/2`, `struct/2` or a list names."""

    binding: Binding
    fields: tuple[str, ...] | None = None
    kind: str = "any"


@dataclass(frozen=True)
class Entries(Part):
    pairs: tuple[tuple[Node, Node], ...]
    struct: str | None = None
    base: Node | None = None


@dataclass(frozen=True)
class Aliased(Part):
    """`selected_as`, which has no operand where it is read."""

    name: str
    operand: Node | None = None


@dataclass(frozen=True)
class Order(Part):
    direction: str
    operand: Node


@dataclass(frozen=True)
class Window(Part):
    partition_by: tuple[Node, ...] = ()
    order_by: tuple[Order, ...] = ()
    frame: Node | None = None


@dataclass(frozen=True)
class Subquery(Part):
    query: Query


Node: TypeAlias = (
    Field | Param | Const | Op | Fragment | Cast | Row | Entries | Aliased | Window | Subquery
)
TRUE = Const(True)


@dataclass(frozen=True)
class Table(Part):
    name: str
    schema: str | None = None
    prefix: str | None = None


@dataclass(frozen=True)
class Associated(Part):
    owner: Binding
    name: str


@dataclass(frozen=True)
class Values(Part):
    """`values/2`. Only the running job knows how many rows it has."""

    rows: Param
    types: tuple[tuple[str, ir.FieldType], ...]


Source: TypeAlias = Table | Subquery | Fragment | Values


@dataclass(frozen=True)
class Join(Part):
    qualifier: str
    source: Source | Associated
    on: Node = TRUE
    prefix: str | None = None


@dataclass(frozen=True)
class Filter(Part):
    operator: str  # "and" or "or"
    test: Node


@dataclass(frozen=True)
class Change(Part):
    operation: str
    field: str
    value: Node


@dataclass(frozen=True)
class Preload(Part):
    name: str
    inner: tuple[Preload, ...] = ()
    binding: Binding | None = None  # the join that has its rows


@dataclass(frozen=True)
class Common(Part):
    """A common table expression."""

    name: str
    body: Query | Fragment
    is_materialized: bool | None = None


@dataclass(frozen=True)
class Query(Part):
    source: Source
    joins: tuple[Join, ...] = ()
    aliases: tuple[tuple[str, int], ...] = ()
    where: tuple[Filter, ...] = ()
    select: Node | None = None
    group_by: tuple[Node, ...] = ()
    having: tuple[Filter, ...] = ()
    windows: tuple[tuple[str, Window], ...] = ()
    combinations: tuple[tuple[str, Query], ...] = ()
    order_by: tuple[Order, ...] = ()
    distinct: bool | tuple[Order, ...] | None = None
    limit: Node | None = None
    with_ties: bool = False
    offset: Node | None = None
    lock: Node | None = None
    update: tuple[Change, ...] = ()
    preload: tuple[Preload, ...] = ()
    with_ctes: tuple[Common, ...] = ()
    is_recursive: bool = False
    prefix: str | None = None

    @property
    def only_filters(self) -> bool:
        lists = self.order_by, self.group_by, self.having, self.preload, self.combinations
        singles = self.distinct, self.limit, self.offset, self.lock
        return not any((*lists, self.windows)) and all(one is None for one in singles)


@dataclass(frozen=True)
class Dynamic(Part):
    node: Node


def is_true(node: Node) -> bool:
    return isinstance(node, Const) and node.value is True


def joined_by(operator: str, left: Node, right: Node) -> Node:
    return right if is_true(left) else left if is_true(right) else Op(operator, (left, right))


def parts(held: object) -> Iterator[Part]:
    if isinstance(held, Part):
        yield held
        held = tuple(vars(held).values())
    if type(held) is tuple:
        for one in held:
            yield from parts(one)


def rewritten(held: _Held, change: Callable[[Part], Part | None]) -> _Held:
    """`change` gives what replaces a part, or None to go inside it."""

    def within(one: Any) -> Any:
        if type(one) is tuple:
            return tuple(map(within, one))
        if not isinstance(one, Part):
            return one
        return change(one) or type(one)(*map(within, vars(one).values()))

    result: _Held = within(held)
    return result


def rebound(held: _Held, position: Callable[[int], int]) -> _Held:
    """With other numbers for its sources. A subquery has sources of its own."""

    def change(part: Part) -> Part | None:
        if isinstance(part, Field | Row) and isinstance(part.binding, int):
            return replace(part, binding=position(part.binding))
        return part if isinstance(part, Subquery) else None

    return rewritten(held, change)


Built: TypeAlias = Query | Subquery | Dynamic


@dataclass(frozen=True)
class _Plan:
    built: Built
    values: tuple[ir.Expr, ...]  # the inputs, before any rewriting of the code around them


def packed(built: Built) -> ir.Planned:
    values = tuple(dict.fromkeys(one.value for one in parts(built) if isinstance(one, Param)))
    return ir.Planned(_Plan(built, values), values)


def unpacked(value: ir.Expr) -> Built | None:
    if not isinstance(value, ir.Planned) or not isinstance(plan := value.plan, _Plan):
        return None
    if plan.values == value.inputs:
        return plan.built
    now = dict(zip(plan.values, value.inputs, strict=True))
    return rewritten(
        plan.built,
        lambda one: replace(one, value=now[one.value]) if isinstance(one, Param) else None,
    )
