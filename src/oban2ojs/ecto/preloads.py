"""Which schemas a list of preloads reaches, and whether each can be loaded exactly."""

from collections.abc import Iterator

from oban2ojs import ir
from oban2ojs.ecto.host import Inexact, OutOfSight
from oban2ojs.ecto.sighted import in_sight
from oban2ojs.ecto.tables import Tables

_NOTHING = ir.ListOf(())


def _named(preloads: ir.Expr) -> Iterator[tuple[str, ir.Expr]]:
    """Each association, and what is to be preloaded in its rows."""
    match in_sight(preloads):
        case ir.Atom(name):
            yield name, _NOTHING
        case ir.TupleOf((ir.Atom(name), inner)):
            yield name, inner
        case ir.ListOf(items, None):
            for item in items:
                yield from _named(item)
        case ir.Planned() | ir.TupleOf((ir.Planned(), _)):
            raise Inexact("a query in a preload")
        case _:
            raise OutOfSight("a preload that is computed, or is a function")


def check_preloads(preloads: ir.Expr) -> None:
    for _, inner in _named(preloads):
        check_preloads(inner)


def preloaded(tables: Tables, schema: str, preloads: ir.Expr, may_lack: bool = False) -> set[str]:
    """With `may_lack` the struct is only perhaps of this schema, which need not have them."""
    table, found = tables.table(schema), {schema}
    for name, inner in _named(preloads):
        field = table.field(name)
        if field and isinstance(field.type, ir.EmbedType):
            found |= preloaded(tables, field.type.schema, inner)
        elif table.association(name) or not may_lack:
            found |= preloaded(tables, _follow(tables, schema, name, found), inner)
    return found


def _follow(tables: Tables, schema: str, name: str, found: set[str]) -> str:
    """The schema at the end of an association. Adds those on the way to `found`."""
    association = tables.association(schema, name)
    if association.through:
        for step in association.through:
            schema = _follow(tables, schema, step, found)
        return schema
    if key := tables.table(schema).field(association.owner_key):
        tables.exact(key.type)
    found |= tables.loadable(association.related)
    _check_conditions(tables, association.related, association.where)
    if association.join_schema:
        found.add(association.join_schema)
        _check_conditions(tables, association.join_schema, association.join_where)
    return association.related


def _check_conditions(tables: Tables, schema: str, conditions: ir.Pairs) -> None:
    table = tables.table(schema)
    for name, _ in conditions:
        field = table.field(name)
        if field is None or field.column is None:
            raise Inexact(f"`{name}`, which is not a field of {schema}")
        tables.exact(field.type)
