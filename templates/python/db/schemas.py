"""The application's Ecto schemas, as schemas.json describes them, and their structs."""

import json
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from ..ex import decimals
from ..ex.errors import NotPorted
from ..ex.values import (
    STRUCT,
    Atom,
    Struct,
    Term,
    as_map,
    key,
    module,
    new_struct,
    struct_name,
    tuple_of,
)

META = Atom("__meta__")
_NOT_LOADED = "Ecto.Association.NotLoaded"

Pairs = list[tuple[str, Term]]


class Field(NamedTuple):
    name: str
    type: Term
    column: str | None  # None if it is virtual
    default: Term = None
    is_key: bool = False
    writable: str = "always"  # or "insert", or "never"
    read_after_writes: bool = False
    load_in_query: bool = True
    is_redacted: bool = False


class Generated(NamedTuple):
    """Fields that all get one new value of the type."""

    fields: list[str]
    type: Term


@dataclass
class Association:
    name: str
    kind: str  # "belongs_to", "has", "many_to_many" or "through"
    is_many: bool
    related: str = ""
    related_source: str | None = None  # the table, if it is not the related schema's own
    owner_key: str = ""
    related_key: str = ""
    through: list[str] = field(default_factory=list)
    join_table: str | None = None
    join_schema: str | None = None
    join_keys: list[str] = field(default_factory=list)  # to the owner, then to the related row
    where: Pairs = field(default_factory=list)
    join_where: Pairs = field(default_factory=list)
    defaults: Pairs = field(default_factory=list)
    join_defaults: Pairs = field(default_factory=list)
    preload_order: list[tuple[str, str]] = field(default_factory=list)  # direction and field
    on_replace: str = "raise"
    on_delete: str = "nothing"
    is_unique: bool = True
    inexact: str | None = None  # what is not known of it


@dataclass(eq=False)
class Schema:
    name: str
    source: str | None  # None for an embedded schema
    prefix: str | None
    fields: dict[str, Field]
    associations: dict[str, Association]
    autogenerate_id: str | None
    autogenerate: list[Generated]
    autoupdate: list[Generated]

    @cached_property
    def module(self) -> Term:
        return module(self.name)

    @cached_property
    def stored(self) -> list[Field]:
        return [one for one in self.fields.values() if one.column is not None]

    @cached_property
    def primary_key(self) -> list[Field]:
        return [one for one in self.stored if one.is_key]

    @cached_property
    def embeds(self) -> list[Field]:
        return [one for one in self.stored if embed_of(one.type)]

    @cached_property
    def _defaults(self) -> dict[Term, Term]:
        defaults: dict[Term, Term] = {Atom(one.name): one.default for one in self.fields.values()}
        for one in self.associations.values():
            defaults[Atom(one.name)] = new_struct(
                _NOT_LOADED,
                __owner__=self.module,
                __field__=Atom(one.name),
                __cardinality__=Atom.many if one.is_many else Atom.one,
            )
        if self.source is not None:
            defaults[META] = _metadata(self.module, Atom.built, self.source, self.prefix)
        return defaults

    def new(self) -> Struct:
        """`%Schema{}`"""
        return Struct(self.module, self._defaults)

    def loaded(
        self, values: dict[str, Term], source: str | None = None, prefix: str | None = None
    ) -> Struct:
        """The struct for a row. The fields that it leaves out have their defaults."""
        struct = self.new()
        for name, value in values.items():
            struct[Atom(name)] = value
        if self.source is not None:
            place = source or self.source, prefix or self.prefix
            struct[META] = _metadata(self.module, Atom.loaded, *place)
        return struct


class Embed(NamedTuple):
    schema: str
    is_many: bool
    on_replace: str


def embed_of(kind: Term) -> Embed | None:
    match kind:
        case ["embeds_one" | "embeds_many" as macro, schema, on_replace]:
            return Embed(schema, macro == "embeds_many", on_replace)
    return None


@cache
def _metadata(schema: Atom, state: Atom, source: str, prefix: str | None) -> Struct:
    fields = {"state": state, "source": source, "prefix": prefix, "schema": schema}
    return new_struct("Ecto.Schema.Metadata", context=None, **fields)


@cache
def _described() -> Term:
    return json.loads(Path(__file__).with_suffix(".json").read_bytes())


def _constant(written: Term) -> Term:
    match written:
        case list():
            return [_constant(one) for one in written]
        case {"atom": name}:
            return Atom(name)
        case {"decimal": digits}:
            return decimals.new(digits)
        case {"tuple": items}:
            return tuple_of(map(_constant, items))
        case {"map": pairs}:
            return as_map({key(_constant(name)): _constant(value) for name, value in pairs})
    return written


def _field(written: Term) -> Field:
    return Field(
        **{"column": written["name"], **written, "default": _constant(written.get("default"))}
    )


def _association(written: Term) -> Association:
    pairs = {
        option: [(name, _constant(value)) for name, value in written.get(option, ())]
        for option in ("where", "join_where", "defaults", "join_defaults", "preload_order")
    }
    return Association(**written | pairs)


@cache
def find_schema(name: str) -> Schema | None:
    written = _described()["schemas"].get(name)
    if written is None:
        return None
    return Schema(
        name,
        written.get("source"),
        written.get("prefix"),
        {one["name"]: _field(one) for one in written.get("fields", ())},
        {one["name"]: _association(one) for one in written.get("associations", ())},
        written.get("autogenerate_id"),
        [Generated(**one) for one in written.get("autogenerate", ())],
        [Generated(**one) for one in written.get("autoupdate", ())],
    )


def schema_named(name: str | Atom) -> Schema:
    name = str(name).removeprefix("Elixir.")
    schema = find_schema(name)
    if schema is None:
        raise NotPorted(f"the schema {name}, which db/schemas.json lacks")
    return schema


def schema_of(struct: Term) -> Schema:
    return schema_named(struct[STRUCT])


@cache
def library_enum(name: str) -> Term:
    """The type that EctoEnum's module of this name is, if a field has it."""
    for schema in _described()["schemas"].values():
        for kind in (one["type"] for one in schema.get("fields", ())):
            while kind[0] in ("array", "map"):
                kind = kind[1]
            if kind[0] == "enum" and kind[3:] == [name]:
                return kind
    return None


def ecto_version() -> tuple[int, ...]:
    return tuple(_described()["ecto"])


def not_loaded(value: Term) -> bool:
    return struct_name(value) == _NOT_LOADED


def complete(struct: Term) -> Term:
    """A struct that a handler wrote out has no `__meta__`, nor the fields that macros declare."""
    if META in struct:
        return struct
    schema = schema_of(struct)
    given = {
        name: value
        for name, value in struct.items()
        if not (not_loaded(value) and str(name) in schema.associations)
    }
    return Struct(schema.module, schema.new() | given)


def state_of(struct: Term) -> str:
    """Either "built", "loaded" or "deleted"."""
    return str(struct[META][Atom.state]) if META in struct else "built"


def with_meta(struct: Term, **changes: Term) -> Term:
    """`Ecto.put_meta`. A state may be given by its name."""
    whole = complete(struct)
    if "state" in changes:
        changes["state"] = Atom(str(changes["state"]))
    meta = whole[META] | {Atom(name): value for name, value in changes.items()}
    return Struct(whole[STRUCT], whole | {META: Struct(meta[STRUCT], meta)})
