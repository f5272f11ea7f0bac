"""The columns that a `select` asks for, and the shape in which the runtime reads them.

templates/python/db/rows.py describes the shapes.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from oban2ojs import ir
from oban2ojs.ecto.host import Inexact
from oban2ojs.ecto.queries import form as q
from oban2ojs.ecto.queries.expressions import Printer
from oban2ojs.ecto.queries.levels import Bound, ColumnType, Level, Origin, Tried, untried
from oban2ojs.ecto.queries.literals import quoted
from oban2ojs.ecto.queries.terms import AGGREGATES, COUNTING
from oban2ojs.elixir import values as v

Shape: TypeAlias = "str | int | float | v.Atom | Sequence[Shape] | None"

_TESTS = ("not", "is_nil", "<", ">", "<=", ">=", "==", "!=", "and", "or", "like", "ilike")
_LITERALS = {bool: "boolean", int: "integer", float: "float", str: "binary"}


def described(level: Level, type: ColumnType) -> Shape:
    """A type as the runtime reads it. Raises Inexact."""
    level.tables.exact(untried(type))
    plain = ir.plain_type(untried(type))
    return ["try", plain] if isinstance(type, Tried) else plain


def type_of(level: Level, node: q.Node) -> ColumnType:
    """The type in which Ecto loads a column."""
    match node:
        case q.Field():
            return level.type_of(node)
        case q.Cast(_, wanted):
            return level.type_of(wanted)
        case q.Const(value, wanted):
            return _LITERALS.get(type(value), "any") if wanted == "any" else "any"
        case q.Aliased(_, operand) if operand:
            return type_of(level, operand)
        case q.Op("count", (q.Op("distinct", (q.Field(),)),)):
            return "integer"
        case q.Op(name, (q.Field() as field, *_)) if name in AGGREGATES:
            if isinstance(field.binding, q.Named) and field.binding.is_parents:
                return "any"
            return "integer" if name in COUNTING else Tried(untried(level.type_of(field)))
        case q.Op("filter" | "over", (inner, _)):
            return type_of(level, inner)
        case q.Op("coalesce", (first, second)):
            left = type_of(level, first)
            return left if left == type_of(level, second) else "any"
        case q.Op("date_add" | "datetime_add" as name, (start, *_)):
            own = type_of(level, start)
            return own if own != "any" else "date" if name == "date_add" else "naive_datetime"
        case q.Op(name) if name in _TESTS:
            return "boolean"
    return "any"


def _taken(level: Level, row: q.Row) -> tuple[Origin | None, dict[str, ColumnType]]:
    """What a source's rows become, and the fields that are taken of them."""
    bound = level.bound(row.binding)
    is_table = bound.columns is None and bound.origin is not None
    if row.kind == "struct" and not (is_table and bound.schema):
        raise Inexact("`struct/2` of a source that is not a table with a schema")
    if row.fields is not None and not is_table:
        return None, dict.fromkeys(row.fields, "any")
    if bound.names:
        raise Inexact("a query of all the fields of `values`")
    if bound.columns is not None:
        return bound.origin, bound.columns
    names = row.fields
    if names is None and bound.schema:
        stored = level.tables.table(bound.schema).stored
        names = tuple(one.name for one in stored if one.load_in_query)
    if not names or bound.origin is None:
        raise Inexact("a query of all the fields of a source that has no schema")
    origin = bound.origin._replace(schema=None) if row.kind == "map" else bound.origin
    return origin, {name: level.type_of(q.Field(row.binding, name)) for name in names}


def _check_takes(level: Level, select: q.Node) -> None:
    """Ecto keeps one list of fields for each source, wherever it is selected."""
    rows = {(level.position(one.binding), one.fields, one.kind) for one in _own_rows(select)}
    if len(rows) > len({position for position, _, _ in rows}):
        raise Inexact("a `select` that takes different fields of one source")


def _own_rows(node: q.Node) -> Iterable[q.Row]:
    match node:
        case q.Row():
            yield node
        case q.Op("tuple" | "list" | "merge", items):
            for item in items:
                yield from _own_rows(item)
        case q.Entries(pairs, _, base):
            for item in filter(None, (base, *(one for pair in pairs for one in pair))):
                yield from _own_rows(item)


class Selection:
    """The `select` of the outermost query, or of one that is combined with another."""

    def __init__(self, printer: Printer, keeps_literals: bool) -> None:
        self._printer, self._level = printer, printer.level
        self._keeps_literals = keeps_literals
        self._columns: list[str] = []
        self._read: list[int] = []  # the columns in the order in which the shape reads them
        self._first: tuple[Shape, list[int]] | None = None  # the `from` source, once it is met

    def of(self, select: q.Node, preloads: Sequence[q.Preload] = ()) -> tuple[list[str], Shape]:
        _check_takes(self._level, select)
        shape = self._shape(select)
        if preloads and not self._is_first_struct(select):
            raise Inexact("a preload in a query that selects more than its first source")
        if joined := self._joined(self._level.bound(0), preloads):
            shape = ["joined", shape, joined]
        # A fragment may name a column by its number, and Ecto puts the `from` source first.
        order = list(dict.fromkeys((*(self._first[1] if self._first else ()), *self._read)))
        if order != self._read:
            shape = ["columns", [order.index(at) for at in self._read], shape]
        return [self._columns[at] for at in order], shape

    def _is_first_struct(self, select: q.Node) -> bool:
        match select:
            case q.Row(binding, _, "any" | "struct"):
                return self._level.position(binding) == 0 and bool(self._level.bound(0).schema)
            case q.Op("merge", (left, _)):
                return self._is_first_struct(left)
            case q.Entries(pairs, _, q.Row() as base) if self._is_first_struct(base):
                # Ecto preloads before it puts these in, so none may be a key or an association.
                table = self._level.tables.table(self._level.bound(0).schema or "")
                virtual = {v.Atom(one.name) for one in table.fields if one.column is None}
                return all(isinstance(key, q.Const) and key.value in virtual for key, _ in pairs)
        return False

    def _joined(self, owner: Bound, preloads: Sequence[q.Preload]) -> list[Shape]:
        level = self._level
        found: dict[str, Shape] = {}
        for one in preloads:
            if one.binding is None:
                continue
            association = level.tables.association(owner.schema or "", one.name)
            position = level.position(one.binding)
            bound, joins = level.bound(position), level.query.joins
            is_plain = position > 0 and joins[position - 1].qualifier.startswith(("inner", "left"))
            keys = (level.tables.table(it.schema or "").primary_key for it in (owner, bound))
            if not is_plain or not all(keys) or one.name in found:
                raise Inexact(f"the preload of `{one.name}` from this join")
            shape = self._row(q.Row(position))
            found[one.name] = [one.name, association.is_many, shape, self._joined(bound, one.inner)]
        return list(found.values())

    def _column(self, node: q.Node) -> None:
        self._read.append(len(self._columns))
        self._columns.append(_labelled(self._printer, node))

    def _shape(self, node: q.Node) -> Shape:
        match node:
            case q.Row():
                return self._row(node)
            case q.Op("tuple" | "list" as kind, items):
                return [kind, *map(self._shape, items)]
            case q.Op("merge", (left, right)):
                return self._merged(left, right)
            case q.Entries(pairs, struct, base):
                return self._entries(pairs, struct, base)
            case q.Const(v.Atom() as atom):
                return atom
            case q.Const(tuple(values)):
                return ["list", *(self._shape(q.Const(one)) for one in values)]
            case q.Const(str(text)) if not self._keeps_literals:
                return ["text", text]
            case q.Const(None | int() | float() as value) if not self._keeps_literals:
                return value
            case q.Aliased(_, q.Const() | q.Op("list" | "tuple")) if not self._keeps_literals:
                raise Inexact("`selected_as` of a literal")
        self._column(node)
        return described(self._level, type_of(self._level, node))

    def _merged(self, left: q.Node, right: q.Node) -> Shape:
        base = left
        while isinstance(base, q.Op) and base.name == "merge":
            base = base.args[0]
        if isinstance(base, q.Row) and self._level.position(base.binding) == 0:
            select = self._level.query.select
            while isinstance(select, q.Op) and select.name == "merge":
                select = select.args[0]
            if select is not base:
                raise Inexact("a `merge` of the first source inside a larger `select`")
        return ["merge", self._shape(left), self._shape(right)]

    def _entries(
        self, pairs: Sequence[tuple[q.Node, q.Node]], struct: str | None, base: q.Node | None
    ) -> Shape:
        start: list[Shape] = ["pairs"]
        if isinstance(base, q.Row) and struct in (None, self._level.bound(base.binding).schema):
            start = ["update", self._row(base, list(_by_name(pairs)))]
        elif base:
            raise Inexact("an update of something that is not a source, in a `select`")
        elif struct:
            start = ["update", ["struct", self._level.tables.table(struct).name, []]]
        return [*start, *(self._shape(one) for pair in pairs for one in pair)]

    def _row(self, row: q.Row, dropped: Sequence[str] = ()) -> Shape:
        level, is_first = self._level, self._level.position(row.binding) == 0
        if is_first and self._first:
            self._read += self._first[1]
            return self._first[0]
        origin, types = _taken(level, row)
        if level.bound(row.binding).columns is None and origin:
            types = {name: type for name, type in types.items() if name not in dropped}
        start = len(self._read)
        for name in types:
            self._column(q.Field(row.binding, name))
        shape = self._record(origin, types)
        if is_first:
            self._first = shape, self._read[start:]
            return shape
        # Since 3.13, a map stays one when an outer join finds no row.
        may_be_nil = origin and origin.table and (origin.schema or level.tables.version < (3, 13))
        return ["optional", shape] if may_be_nil else shape

    def _record(self, origin: Origin | None, types: dict[str, ColumnType]) -> Shape:
        level = self._level
        pairs = [
            one for name, type in types.items() for one in (v.Atom(name), described(level, type))
        ]
        if origin is None or origin.schema is None:
            return ["pairs", *pairs]
        table = level.tables.table(origin.schema)
        own = {one.name: one.type for one in table.stored}
        is_declared = all(own.get(name) == type for name, type in types.items())
        is_whole = list(types) == [one.name for one in table.stored if one.load_in_query]
        shape: list[Shape] = ["struct", table.name, list(types) if is_declared else []]
        if origin.table and (origin.table, origin.prefix) != (table.source, table.prefix):
            shape += (origin.table, origin.prefix)
        elif is_whole and is_declared:
            shape.pop()
        return shape if is_declared else ["update", shape, *pairs]


def _by_name(pairs: Sequence[tuple[q.Node, q.Node]]) -> dict[str, q.Node]:
    """Those whose key is an atom."""
    keys = (key.value if isinstance(key, q.Const) else None for key, _ in pairs)
    named = zip(keys, pairs, strict=True)
    return {key.name: node for key, (_, node) in named if isinstance(key, v.Atom)}


def _labelled(printer: Printer, node: q.Node, name: str | None = None) -> str:
    if isinstance(node, q.Aliased) and node.operand:
        return f"{printer.sql(node.operand)} AS {quoted(node.name)}"
    sql = printer.sql(node)
    is_named = name is None or (isinstance(node, q.Field) and sql.endswith(f".{name}"))
    return sql if is_named else f"{sql} AS {quoted(name or '')}"


class Exported(NamedTuple):
    """What a subquery gives to the query around it."""

    sql: list[str]
    origin: Origin | None
    columns: dict[str, ColumnType]


def exported(printer: Printer, select: q.Node, is_source: bool, is_labelled: bool) -> Exported:
    level = printer.level
    _check_takes(level, select)
    is_named = isinstance(select, q.Row | q.Entries | q.Field) or _is_merge(select)
    if not is_named and (is_source or _is_compound(select)):
        raise Inexact("a subquery that selects neither a source, a field nor a map")
    origin, nodes, types = _named(level, select) if is_named else (None, {"result": select}, {})
    columns = {
        node.name if isinstance(node, q.Aliased) else name: types.get(name) or type_of(level, node)
        for name, node in nodes.items()
    }
    sql = [_labelled(printer, node, name if is_labelled else None) for name, node in nodes.items()]
    return Exported(sql, origin, columns)


def _is_merge(node: q.Node) -> bool:
    return isinstance(node, q.Op) and node.name == "merge"


def _is_compound(node: q.Node) -> bool:
    match node:
        case q.Row() | q.Entries() | q.Op("tuple" | "list") | q.Const(tuple() | v.Atom()):
            return True
    return False


def _named(
    level: Level, select: q.Node
) -> tuple[Origin | None, dict[str, q.Node], dict[str, ColumnType]]:
    """The origin of a subquery's rows, their fields, and the types that the origin fixes."""
    match select:
        case q.Field(_, name, False):
            return None, {name: select}, {}
        case q.Row(binding):
            origin, types = _taken(level, select)
            fixed = types if origin and origin.table else {}
            return origin, {name: q.Field(binding, name) for name in types}, fixed
        case q.Op("merge", (left, right)):
            (origin, old, types), (other, new, more) = _named(level, left), _named(level, right)
            kept = {name: node for name, node in old.items() if name not in new}
            return origin or other, kept | new, types if origin else more
        case q.Entries(pairs, struct, None | q.Row() as base):
            given = _by_name(pairs)
            if len(given) == len(pairs) and not any(map(_is_compound, given.values())):
                origin, old, types = _named(level, base) if base else (None, {}, {})
                kept = {name: node for name, node in old.items() if name not in given}
                fixed = {name: types[name] for name in kept if name in types and not struct}
                return Origin(struct) if struct else origin, kept | given, fixed
    raise Inexact("a subquery whose `select` is not a map of plain values")
