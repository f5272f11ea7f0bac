"""A changeset's `types`, which are Elixir values, and the library's own form of each."""

from functools import cache
from typing import NamedTuple

from ..ex.errors import NotPorted
from ..ex.inspection import inspect
from ..ex.values import Atom, Term, module, new_struct, struct_name
from .schemas import Association, Schema, ecto_version, embed_of, library_enum

_ENUM = module("Ecto.Enum")
_UUID = module("Ecto.UUID")
_UNSUPPORTED = (Atom.bitstring, Atom.duration)
_ASSOCIATIONS = {"belongs_to": "BelongsTo", "has": "Has", "many_to_many": "ManyToMany"}


class Relation(NamedTuple):
    """An embed or an association."""

    tag: Atom  # `embed` or `assoc`
    described: Term  # Ecto's struct for it

    @property
    def is_many(self) -> bool:
        return self.described[Atom.cardinality] is Atom.many

    @property
    def kind(self) -> str:
        """Either "Embedded", "BelongsTo", "Has" or "ManyToMany"."""
        return struct_name(self.described).rpartition(".")[2]

    def option(self, name: str) -> Term:
        return self.described.get(Atom(name))


def relation_of(changeset: Term, name: Term) -> Relation | None:
    match changeset[Atom.types].get(name) if isinstance(name, Atom) else None:
        case (Atom.embed | Atom.assoc as tag, described):
            return Relation(tag, described)
    return None


def plain_type(written: Term) -> Term:
    """The type as `types.cast` takes it."""
    match written:
        case str():
            return ["inexact", written]
        case Atom() if written is _UUID:
            return "uuid"
        case Atom(name) if not name.startswith("Elixir.") and written not in _UNSUPPORTED:
            return name
        case Atom(name) if kind := library_enum(name.removeprefix("Elixir.")):
            return kind
        case (Atom.array | Atom.map as outer, item):
            return [str(outer), plain_type(item)]
        case (Atom.parameterized, (name, options)) | (Atom.parameterized, name, options) if (
            name is _ENUM
        ):
            members = [[str(atom), stored] for atom, stored in options[Atom.mappings]]
            return ["enum", members, options[Atom.embed_as] is Atom.dump]
    raise NotPorted(f"a field whose type is {inspect(written)}")


def _enum(members: Term, embeds_stored: bool) -> Term:
    mappings = [(Atom(name), stored) for name, stored in members]
    options = {
        Atom.mappings: mappings,
        Atom.on_cast: {str(atom): atom for atom, _ in mappings},
        Atom.on_dump: dict(mappings),
        Atom.on_load: {stored: atom for atom, stored in mappings},
        Atom.embed_as: Atom.dump if embeds_stored else Atom.self,
        Atom.type: Atom.integer if members and isinstance(members[0][1], int) else Atom.string,
    }
    if ecto_version() < (3, 12):
        return Atom.parameterized, _ENUM, options
    return Atom.parameterized, (_ENUM, options)


def _written_type(kind: Term) -> Term:
    """An inexact type is the text that says why. The bridge puts the real one in its place."""
    match kind:
        case str():
            return _UUID if kind == "uuid" else Atom(kind)
        case ["enum", _, _, name]:
            return module(name)
        case ["enum", members, embeds_stored]:
            return _enum(members, embeds_stored)
        case ["array" | "map" as outer, item]:
            return Atom(outer), _written_type(item)
    return kind[1]


def _related(kind: str, owner: Schema, name: str, is_many: bool, **fields: Term) -> Term:
    cardinality = Atom.many if is_many else Atom.one
    return new_struct(kind, owner=owner.module, field=Atom(name), cardinality=cardinality, **fields)


def _association(owner: Schema, one: Association) -> Term:
    related = module(one.related)
    return one.inexact or (
        Atom.assoc,
        _related(
            f"Ecto.Association.{_ASSOCIATIONS[one.kind]}",
            owner,
            one.name,
            one.is_many,
            related=related,
            queryable=(one.related_source, related) if one.related_source else related,
            owner_key=Atom(one.owner_key),
            related_key=Atom(one.related_key),
            defaults=[(Atom(name), value) for name, value in one.defaults],
            on_replace=Atom(one.on_replace),
            unique=one.is_unique,
            ordered=False,
        ),
    )


@cache
def types_of(schema: Schema) -> dict[Term, Term]:
    """`Schema.__changeset__()`, with as much of each relation as the library reads."""
    types = {Atom(one.name): _written_type(one.type) for one in schema.fields.values()}
    for field in schema.fields.values():
        if embed := embed_of(field.type):
            described = _related(
                "Ecto.Embedded",
                schema,
                field.name,
                embed.is_many,
                related=module(embed.schema),
                on_replace=Atom(embed.on_replace),
                unique=True,
                ordered=True,
            )
            types[Atom(field.name)] = Atom.embed, described
    for one in schema.associations.values():
        if one.kind != "through":
            types[Atom(one.name)] = _association(schema, one)
    return types
