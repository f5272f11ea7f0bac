"""The sources of one SELECT, UPDATE or DELETE, and the types of their fields."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from oban2ojs import ir
from oban2ojs.ecto.host import Inexact
from oban2ojs.ecto.queries import form as q
from oban2ojs.ecto.queries.literals import qualified
from oban2ojs.ecto.tables import Tables


class Tried(NamedTuple):
    """An aggregate's value has its field's type if it fits that, and else stays as it came."""

    type: ir.FieldType


ColumnType: TypeAlias = ir.FieldType | Tried


def untried(type: ColumnType) -> ir.FieldType:
    return type.type if isinstance(type, Tried) else type


class Origin(NamedTuple):
    """The struct that a source's rows become."""

    schema: str | None  # None for a map that `map/2` took from a table
    table: str | None = None  # None if `select` wrote the struct out
    prefix: str | None = None


@dataclass(frozen=True)
class Bound:
    sql: str
    alias: str
    origin: Origin | None = None
    columns: dict[str, ColumnType] | None = None  # of a subquery, or of `values`
    names: str = ""  # the list of columns that follows the alias of `values`

    @property
    def schema(self) -> str | None:
        return self.origin.schema if self.origin else None

    def __str__(self) -> str:
        return f"{self.sql} AS {self.alias} {self.names}".rstrip()


@dataclass
class Level:
    tables: Tables
    query: q.Query
    parent: Level | None = None
    mark: str = ""  # starts each alias, to tell it from those of the queries around
    common: frozenset[str] = frozenset()  # the common table expressions that it can name
    is_in_subquery: bool = False
    sources: dict[int, Bound] = field(default_factory=dict)

    def position(self, binding: q.Binding) -> int:
        if isinstance(binding, int):
            return binding
        if binding.is_parents or binding.name not in dict(self.query.aliases):
            raise Inexact(f"the binding `{binding.name}`, which the query lacks")
        return dict(self.query.aliases)[binding.name]

    def bound(self, binding: q.Binding) -> Bound:
        if isinstance(binding, q.Named) and binding.is_parents and self.parent:
            is_further = binding.name not in dict(self.parent.query.aliases)
            return self.parent.bound(q.Named(binding.name, is_further))
        if (found := self.sources.get(self.position(binding))) is None:
            raise Inexact("a binding that the query lacks")
        return found

    def declared(self, named: q.Field) -> ir.TableField | None:
        """None unless its source is a table with a schema."""
        bound = self.bound(named.binding)
        if named.is_column or bound.columns is not None or bound.schema is None:
            return None
        if (found := self.tables.table(bound.schema).field(named.name)) is None:
            raise Inexact(f"`{named.name}`, which is not a field of {bound.schema}")
        return found

    def column_name(self, named: q.Field) -> str:
        declared = self.declared(named)
        if declared and declared.column is None:
            raise Inexact(f"the virtual field `{named.name}` in a query")
        return declared.column or "" if declared else named.name

    def column(self, named: q.Field) -> str:
        return qualified(self.bound(named.binding).alias, self.column_name(named))

    def type_of(self, wanted: q.Wanted) -> ColumnType:
        match wanted:
            case q.Field() if declared := self.declared(wanted):
                return declared.type
            case q.Field(binding, name, is_column):
                columns = self.bound(binding).columns
                if is_column or columns is None:
                    return "any"
                if name not in columns:
                    raise Inexact(f"`{name}`, which a subquery does not select")
                return columns[name]
            case q.Within("out", inner):
                match self.type_of(inner):
                    case ir.ContainerType("array", item):
                        return item
                    case "any" | ir.InexactType() as whole:
                        return whole
            case q.Within(kind, inner):
                item = untried(self.type_of(inner))
                return ir.ContainerType("array" if kind == "in" else kind, item)
            case _ if not isinstance(wanted, q.Several):
                return wanted
        raise Inexact("a value in a query that is not of the shape it is compared with")
