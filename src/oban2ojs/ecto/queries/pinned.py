"""What a pinned value means where Ecto reads it to build the query, and does not just pass it."""

from oban2ojs import ir
from oban2ojs.ecto.host import Inexact, OutOfSight
from oban2ojs.ecto.queries import form as q
from oban2ojs.ecto.sighted import in_sight, items_in, keywords_in
from oban2ojs.ecto.tables import Tables, field_type
from oban2ojs.elixir import values as v
from oban2ojs.ir.facts import walk

DIRECTIONS = (
    "asc", "asc_nulls_first", "asc_nulls_last", "desc", "desc_nulls_first", "desc_nulls_last",
)  # fmt: skip
OPERATIONS = ("set", "inc", "push", "pull")


def queryable(tables: Tables, value: ir.Expr) -> q.Query:
    built = q.unpacked(value)
    return built if isinstance(built, q.Query) else q.Query(source(tables, value))


def source(tables: Tables, value: ir.Expr) -> q.Source:
    if isinstance(built := q.unpacked(value), q.Subquery):
        return built
    match in_sight(value):
        case ir.Atom(module):
            return table_of(tables, module.removeprefix("Elixir."))
        case ir.TupleOf((ir.Literal(str(name)), ir.Atom(module))):
            return table_of(tables, module.removeprefix("Elixir."), name)
        case ir.Literal(str(name)):
            return q.Table(name)
    raise OutOfSight("a query whose source is computed", value)


def table_of(tables: Tables, schema: str, name: str | None = None) -> q.Table:
    table = tables.table(schema)
    if table.source is None:
        raise Inexact(f"a query of the embedded schema {schema}")
    return q.Table(name or table.source, schema, table.prefix)


def values(tables: Tables, rows: ir.Expr, types: ir.Expr) -> q.Values:
    match in_sight(types):
        case ir.Atom(schema):
            stored = tables.table(schema.removeprefix("Elixir.")).stored
            return q.Values(parameter(rows, "any"), tuple((one.name, one.type) for one in stored))
        case ir.MapOf(entries, None):
            named = ((atom(key, "a field's name"), _type(one)) for key, one in entries)
            return q.Values(parameter(rows, "any"), tuple(named))
    raise OutOfSight("`values` whose types are computed")


def _type(written: ir.Expr) -> ir.FieldType:
    match in_sight(written):
        case ir.TupleOf((ir.Atom("array" | "map" as kind), item)):
            return ir.ContainerType(kind, _type(item))
    return field_type(v.Atom(atom(written, "a type")), {}, "a column of `values`")


def subquery(tables: Tables, value: ir.Expr) -> q.Subquery:
    built = q.unpacked(value)
    return built if isinstance(built, q.Subquery) else q.Subquery(queryable(tables, value))


def expanded(value: ir.Expr, sources: int | None) -> q.Node | None:
    """A `dynamic`, in a query with so many sources. With None it goes into another `dynamic`."""
    built = q.unpacked(value)
    if not isinstance(built, q.Dynamic):
        return None
    return q.rebound(built.node, lambda at: at + (sources or 0) if at < 0 else at)


def parameter(value: ir.Expr, wanted: q.Wanted, is_compared: bool = False) -> q.Param:
    if any(isinstance(part, ir.Planned) for part in walk([value])):
        raise Inexact("a query where a value belongs")
    return q.Param(value, wanted, is_compared)


def plain(value: ir.Expr, what: str) -> q.Plain:
    match in_sight(value):
        case ir.Literal(held):
            return held
        case ir.Atom(name):
            return v.Atom(name)
    raise OutOfSight(f"{what} that is computed")


def atom(value: ir.Expr, what: str) -> str:
    if not isinstance(held := plain(value, what), v.Atom):
        raise Inexact(f"{what} that is not an atom")
    return held.name


def wrapped(value: ir.Expr, what: str) -> list[ir.Expr]:
    seen = in_sight(value)
    return items_in(seen, what) if isinstance(seen, ir.ListOf) else [seen]


def equalities(value: ir.Expr, binding: int) -> q.Node:
    """A filter that is given as keywords or as a map."""
    what = "a filter whose fields are computed"
    if isinstance(seen := in_sight(value), ir.MapOf) and not seen.struct:
        pairs = [(atom(key, "a field's name"), held) for key, held in seen.entries]
    else:
        pairs = list(keywords_in(value, what))
    test: q.Node = q.TRUE
    for name, held in pairs:
        field = q.Field(binding, name)
        test = q.joined_by("and", test, q.Op("==", (field, parameter(held, field, True))))
    return test


def field_or_dynamic(value: ir.Expr, sources: int | None) -> q.Node:
    return expanded(value, sources) or q.Field(0, atom(value, "a field's name"))


def orders(value: ir.Expr, sources: int | None) -> tuple[q.Order, ...]:
    found = []
    for item in wrapped(value, "an order that is computed"):
        direction = "asc"
        if isinstance(item, ir.TupleOf) and len(item.items) == 2:
            direction, item = atom(item.items[0], "a direction"), item.items[1]
        found.append(order(direction, field_or_dynamic(item, sources)))
    return tuple(found)


def order(direction: str, operand: q.Node) -> q.Order:
    if direction not in DIRECTIONS:
        raise Inexact(f"the direction `{direction}`")
    return q.Order(direction, operand)


def changed_type(operation: str, name: str) -> q.Wanted:
    if operation not in OPERATIONS:
        raise Inexact(f"`{operation}` in an update")
    return q.Within("out", q.Field(0, name)) if operation in OPERATIONS[2:] else q.Field(0, name)


def change(operation: str, name: str, value: ir.Expr, sources: int | None) -> q.Change:
    wanted = changed_type(operation, name)
    return q.Change(operation, name, expanded(value, sources) or parameter(value, wanted))


def changes(operation: str, value: ir.Expr, sources: int | None) -> list[q.Change]:
    given = keywords_in(value, "an update whose fields are computed")
    return [change(operation, name, held, sources) for name, held in given]


def updates(value: ir.Expr, sources: int | None) -> tuple[q.Change, ...]:
    given = keywords_in(value, "an update that is computed")
    return tuple(one for operation, held in given for one in changes(operation, held, sources))


def preloads(value: ir.Expr) -> tuple[q.Preload, ...]:
    found: list[q.Preload] = []
    for item in wrapped(value, "a preload that is computed"):
        match item:
            case ir.ListOf():
                found += preloads(item)
            case ir.TupleOf((ir.Atom(name), inner)):
                found.append(q.Preload(name, preloads(inner)))
            case ir.Planned() | ir.TupleOf():
                raise Inexact("a query in a preload")
            case _:
                found.append(q.Preload(atom(item, "a preload")))
    return tuple(found)
