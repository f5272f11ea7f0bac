"""Makes values of rows, in the shape that a query's `select` had.

A shape is a type, which reads the next column. An atom, a number or nil stands for itself.
The other shapes are lists:

    ["struct", schema, fields, table, prefix]   the last three may be left out
    ["tuple", shape, ...]  ["list", shape, ...]  ["pairs", key, shape, ...]  ["text", text]
    ["update", shape, key, shape, ...]          `%{map | key: value}`
    ["merge", shape, shape]
    ["optional", shape]                         nil if all its columns are NULL
    ["try", type]                               the column as it came, if it is not of the type
    ["columns", [number, ...], shape]           reads the columns in this order
    ["joined", shape, [[association, is_many, shape, [...]], ...]]   preloads from joins
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from ..ex.errors import argument_error, failure, key_error
from ..ex.inspection import inspect
from ..ex.values import Atom, Term, as_map, changed, key, struct_name, tuple_of
from .record_sql import struct_of
from .schemas import schema_named, schema_of
from .types import Invalid, describe, load

Row: TypeAlias = list[Term]
Read: TypeAlias = Callable[[Row], Term]


class _Columns:
    """Hands out the number of each column in turn."""

    def __init__(self) -> None:
        self.order: list[int] | None = None
        self.taken: list[int] = []

    def take(self) -> int:
        self.taken.append(self.order[len(self.taken)] if self.order else len(self.taken))
        return self.taken[-1]


def reader(shape: Term) -> Read:
    return _reader(shape, _Columns())


def values_of(shape: Term, rows: list[Row]) -> list[Term]:
    match shape:
        case ["joined", root, joins]:
            columns = _Columns()
            join = _join(["", True, root, joins], columns)
            found: dict[Term, _Found] = {}
            for row in rows:
                _gather(join, row, found)
            return [_assembled(join, one) for one in found.values()]
    return list(map(reader(shape), rows))


def _reader(shape: Term, columns: _Columns) -> Read:
    match shape:
        case ["struct", name, *details]:
            return _struct(name, columns, *details)
        case ["tuple" | "list" as kind, *items]:
            parts = [_reader(item, columns) for item in items]
            build = tuple_of if kind == "tuple" else list
            return lambda row: build([read(row) for read in parts])
        case ["pairs", *entries]:
            pairs = _pairs(entries, columns)
            return lambda row: as_map(pairs(row))
        case ["update", start, *entries]:
            base, changes = _reader(start, columns), _pairs(entries, columns)
            return lambda row: _updated(base(row), changes(row))
        case ["merge", first, second]:
            left, right = _reader(first, columns), _reader(second, columns)
            return lambda row: _merged(left(row), right(row))
        case ["optional", inner]:
            start = len(columns.taken)
            read, own = _reader(inner, columns), columns.taken[start:]
            return lambda row: None if all(row[at] is None for at in own) else read(row)
        case ["columns", order, inner]:
            columns.order = order
            return _reader(inner, columns)
        case ["text", text]:
            return lambda _row: text
        case ["try", kind]:
            at = columns.take()
            return lambda row: row[at] if isinstance(one := load(kind, row[at]), Invalid) else one
        case str() | list():
            at = columns.take()
            return lambda row: _loaded(shape, row[at])
    return lambda _row: shape


def _loaded(kind: Term, value: Term) -> Term:
    if isinstance(result := load(kind, value), Invalid):
        raise argument_error(f"cannot load `{inspect(value)}` as type {describe(kind)}")
    return result


def _struct(
    name: str, columns: _Columns, names: Term = None, source: Term = None, prefix: Term = None
) -> Read:
    schema = schema_named(name)
    fields = [one for one in schema.stored if one.load_in_query]
    fields = fields if names is None else [schema.fields[one] for one in names]
    own = [columns.take() for _ in fields]
    return lambda row: struct_of(schema, fields, [row[at] for at in own], source, prefix)


def _pairs(entries: list[Term], columns: _Columns) -> Callable[[Row], dict[Term, Term]]:
    parts = [_reader(one, columns) for one in entries]
    pairs = list(zip(parts[::2], parts[1::2], strict=True))
    return lambda row: {key(name(row)): value(row) for name, value in pairs}


def _updated(base: Term, changes: dict[Term, Term]) -> Term:
    if base is None:
        return None
    for name in changes.keys() - base.keys():
        raise key_error(name, base)
    return changed(base, changes)


def _merged(left: Term, right: Term) -> Term:
    if not isinstance(left, dict) or not isinstance(right, dict | None):
        raise argument_error(f"cannot merge {inspect(left)} and {inspect(right)}")
    right = right or {}
    if struct_name(left) and (
        struct_name(right) not in ("", struct_name(left)) or right.keys() - left.keys()
    ):
        raise argument_error(f"cannot merge {inspect(right)} into a {struct_name(left)}")
    return changed(left, right)


class _Join(NamedTuple):
    association: Atom
    is_many: bool
    read: Read
    inner: "list[_Join]"


@dataclass
class _Found:
    struct: Term
    related: dict[Atom, "dict[Term, _Found]"] = field(default_factory=dict)


def _join(described: Term, columns: _Columns) -> _Join:
    name, is_many, shape, inner = described
    read = _reader(shape, columns)
    return _Join(Atom(name), is_many, read, [_join(one, columns) for one in inner])


def _gather(join: _Join, row: Row, found: dict[Term, _Found]) -> None:
    if (struct := join.read(row)) is None:
        return
    identity = [struct[Atom(one.name)] for one in schema_of(struct).primary_key]
    if None in identity:
        raise failure("Ecto.NoPrimaryKeyValueError", message="missing primary key", struct=struct)
    known = found.setdefault(key(identity), _Found(struct))
    for inner in join.inner:
        _gather(inner, row, known.related.setdefault(inner.association, {}))


def _assembled(join: _Join, found: _Found) -> Term:
    loaded: dict[Term, Term] = {}
    for inner in join.inner:
        structs = [_assembled(inner, one) for one in found.related[inner.association].values()]
        loaded[inner.association] = structs if inner.is_many else next(iter(structs), None)
    return changed(found.struct, loaded)
