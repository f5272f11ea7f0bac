"""Reads `select` and `select_merge`."""

from dataclasses import replace

from oban2ojs import ir
from oban2ojs.ecto.host import Inexact
from oban2ojs.ecto.queries import form as q
from oban2ojs.ecto.queries import pinned
from oban2ojs.ecto.queries.terms import Reader
from oban2ojs.ecto.sighted import in_sight, items_in
from oban2ojs.model import terms as t

_COMPUTED = "a list of fields that is computed"


def selection(reader: Reader, term: t.Term) -> q.Node:
    if value := reader.pin(term):
        if isinstance(in_sight(value), ir.ListOf):
            return q.Row(0, _pinned_fields(value))
        return reader.checked(_pinned(reader, value))
    term = reader.expand(term)
    if isinstance(term, t.List) and all(isinstance(one, t.Atom) for one in term.items):
        return q.Row(0, _fields(reader, term))
    return selected(reader, term)


def _pinned(reader: Reader, value: ir.Expr) -> q.Node:
    if node := pinned.expanded(value, reader.sources):
        return node
    if isinstance(built := q.unpacked(value), q.Subquery):
        return built
    if isinstance(seen := in_sight(value), ir.MapOf) and not seen.struct:
        return q.Entries(
            tuple((_pinned(reader, key), _pinned(reader, held)) for key, held in seen.entries)
        )
    return q.Const(pinned.plain(value, "a `select`"))


def _pinned_fields(value: ir.Expr) -> tuple[str, ...]:
    return tuple(pinned.atom(one, "a field's name") for one in items_in(value, _COMPUTED))


def _fields(reader: Reader, term: t.Term) -> tuple[str, ...]:
    if value := reader.pin(term):
        return _pinned_fields(value)
    listed = reader.expand(term)
    if not isinstance(listed, t.List) or listed.tail:
        raise reader.refused(term)
    return tuple(reader.atom(one, "a field's name") for one in listed.items)


def selected(reader: Reader, term: t.Term) -> q.Node:
    match term := reader.expand(term):
        case t.Tuple(items):
            return q.Op("tuple", tuple(selected(reader, item) for item in items))
        case t.List(items, None):
            return q.Op("list", tuple(selected(reader, item) for item in items))
        case t.Map(pairs, struct, base):
            name = reader.host.scope.resolve(struct)
            if struct and not name:
                raise reader.refused(struct)
            start = selected(reader, base) if base else None
            return q.Entries(tuple(_pair(reader, start, *pair) for pair in pairs), name, start)
        case t.Call(None, "merge", (left, right)):
            return q.Op("merge", (selected(reader, left), selected(reader, right)))
        case t.Call(None, "map" | "struct" as kind, (source, listed)):
            return q.Row(reader.binding(source), _fields(reader, listed), kind)
        case t.Call(None, "selected_as", (operand, alias)):
            return q.Aliased(reader.atom(alias, "an alias"), reader.read(operand))
    return reader.read(term)


def _pair(reader: Reader, base: q.Node | None, key: t.Term, value: t.Term) -> tuple[q.Node, q.Node]:
    name = q.Const(reader.plain(key, "a key")) if reader.pin(key) else selected(reader, key)
    if isinstance(base, q.Row) and reader.pin(value):
        field = q.Field(base.binding, reader.atom(key, "a key"))
        return name, q.Cast(reader.read(value, field), field)
    return name, selected(reader, value)


def merged(old: q.Node, new: q.Node) -> q.Node:
    if isinstance(new, q.Row) and isinstance(old, q.Row) and old.binding == new.binding:
        if old.fields is None or new.fields is None or {old.kind, new.kind} == {"map", "struct"}:
            if old == new:
                return old
            raise Inexact("a `select_merge` of a source with some of its own fields")
        kind = new.kind if old.kind == "any" else old.kind
        return q.Row(old.binding, tuple(dict.fromkeys(old.fields + new.fields)), kind)
    is_map = isinstance(new, q.Entries) and not new.struct
    if not is_map and not (isinstance(new, q.Row) and new.kind == "map"):
        raise Inexact("a `select_merge` of something that is not a map")
    if isinstance(old, q.Entries) and isinstance(new, q.Entries) and not (old.base or new.base):
        keys = [key for key, _ in new.pairs]
        if all(isinstance(key, q.Const) for key, _ in old.pairs + new.pairs):
            return replace(
                old, pairs=(*(one for one in old.pairs if one[0] not in keys), *new.pairs)
            )
    return q.Op("merge", (old, new))
