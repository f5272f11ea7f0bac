"""What is known of a query: the rows that its bindings stand for, and what it selects."""

from typing import NamedTuple

from oban2ojs.ir import types as ty
from oban2ojs.ir.types import ANY, NEVER, Type
from oban2ojs.passes.inference import parts
from oban2ojs.passes.inference.lattice import cases, union

QUERY = "Ecto.Query"
# No query can select a function, so this can stand among the types of those that select.
_NO_SELECT = ty.Function((), NEVER)


class Shape(NamedTuple):
    source: Type = ANY  # a row of the table that it starts from
    select: Type = _NO_SELECT
    joins: tuple[Type, ...] | None = ()  # None if there may be others
    named: tuple[tuple[str, Type], ...] = ()

    @property
    def row(self) -> Type:
        return union(self.source if one == _NO_SELECT else one for one in cases(self.select))

    @property
    def returned(self) -> Type:
        """What `update_all` and `delete_all` give beside their count."""
        return union(ty.NIL if one == _NO_SELECT else ty.List(one) for one in cases(self.select))

    def joining(self, row: Type) -> "Shape":
        return self._replace(joins=None if self.joins is None else (*self.joins, row))

    def naming(self, name: str, row: Type) -> "Shape":
        return self._replace(named=(*self.named, (name, row)))

    @property
    def type(self) -> Type:
        joins = ANY if self.joins is None else ty.Tuple((ty.NIL, *self.joins))
        own = {"from": self.source, "select": self.select, "joins": joins}
        return ty.Struct(QUERY, (*own.items(), *((f":{name}", row) for name, row in self.named)))


UNKNOWN = Shape(ANY, ANY, None)


def shape_of(models: parts.Models, queryable: Type) -> Shape:
    queries = union(_as_query(models, case) for case in cases(queryable))
    if not isinstance(queries, ty.Struct):
        return UNKNOWN
    given = dict(queries.given)
    joins = given.get("joins")
    return Shape(
        given.get("from", ANY),
        given.get("select", ANY),
        joins.items[1:] if isinstance(joins, ty.Tuple) else None,
        tuple((name[1:], row) for name, row in queries.given if name.startswith(":")),
    )


def _as_query(models: parts.Models, case: Type) -> Type:
    if isinstance(case, ty.Named) and models(module := case.name.removeprefix("Elixir.")):
        return Shape(ty.Struct(module)).type
    return case if isinstance(case, ty.Struct) and case.name == QUERY else ANY
