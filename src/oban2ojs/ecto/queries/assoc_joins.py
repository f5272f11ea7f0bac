"""The plain joins that `assoc(owner, :name)` stands for."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from oban2ojs import ir
from oban2ojs.ecto.host import Inexact
from oban2ojs.ecto.queries import form as q
from oban2ojs.ecto.queries import pinned
from oban2ojs.ecto.tables import Tables


class _Step(NamedTuple):
    table: q.Table
    entered_by: str  # its field that equals the last step's `left_by`
    left_by: str | None = None
    where: ir.Pairs = ()


def expanded(
    tables: Tables, schema: str, name: str, owner: int, position: int, spare: Iterator[int]
) -> list[tuple[int, q.Table, q.Node]]:
    """Each join's position, table and test. Those in between take `spare` positions."""
    association = tables.association(schema, name)
    key, steps = _steps(tables, schema, association)
    if association.through:
        steps = [one for one in steps if one.entered_by != one.left_by or one.where]
    elif association.related_source:
        table = pinned.table_of(tables, association.related, association.related_source)
        steps[-1] = steps[-1]._replace(table=table)
    joins, before = [], q.Field(owner, key)
    for step in steps:
        at = position if step is steps[-1] else next(spare)
        test = q.Op("==", (q.Field(at, step.entered_by), before))
        joins.append((at, step.table, _narrowed(test, step.where, at)))
        before = q.Field(at, step.left_by or "")
    if association.join_where:
        # Ecto tests this with the related row, which matters to an outer join.
        (between, link, _), (_, table, last) = joins
        first = q.Op("==", (q.Field(between, steps[0].entered_by), q.Field(owner, key)))
        last = _narrowed(last, association.join_where, between)
        return [(between, link, first), (position, table, last)]
    return joins


def _steps(tables: Tables, schema: str, association: ir.Association) -> tuple[str, list[_Step]]:
    """The owner's key, and the tables from there on."""
    if association.through:
        keys: list[str] = []
        steps: list[_Step] = []
        for name in association.through:
            key, further = _steps(tables, schema, tables.association(schema, name))
            keys.append(key)
            steps[-1:] = [*(one._replace(left_by=key) for one in steps[-1:]), *further]
            schema = steps[-1].table.schema or ""
        return keys[0], steps
    related = pinned.table_of(tables, association.related)
    last = _Step(related, association.related_key, None, association.where)
    if not association.join_keys:
        return association.owner_key, [last]
    link = q.Table(association.join_table or "")
    if association.join_schema:
        link = pinned.table_of(tables, association.join_schema)
    to_owner, to_related = association.join_keys
    return association.owner_key, [_Step(link, to_owner, to_related, association.join_where), last]


def _narrowed(test: q.Node, where: ir.Pairs, position: int) -> q.Node:
    for name, wanted in where:
        test = q.Op("and", (test, _condition(q.Field(position, name), wanted)))
    return test


def _condition(field: q.Field, wanted: ir.Expr) -> q.Node:
    match wanted:
        case ir.Literal(None):
            return q.Op("is_nil", (field,))
        case ir.TupleOf((ir.Atom("not"), ir.Literal(None))):
            return q.Op("not", (q.Op("is_nil", (field,)),))
        case ir.TupleOf((ir.Atom("in"), listed)):
            return q.Op("in", (field, q.Param(listed, q.Within("in", field))))
        case ir.TupleOf((ir.Atom("fragment"), ir.Literal(str(sql)))):
            pieces = (piece.replace("\\?", "?") for piece in re.split(r"(?<!\\)\?", sql))
            return q.Fragment(tuple(part for piece in pieces for part in (field, piece))[1:])
        case ir.TupleOf():
            raise Inexact(f"the condition on `{field.name}` of an association")
    return q.Op("==", (field, q.Param(wanted, field, True)))
