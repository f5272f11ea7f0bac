"""`Ecto.build_assoc` and `Ecto.assoc_loaded?`."""

from ..ex.errors import NotPorted, argument_error, require
from ..ex.inspection import inspect
from ..ex.kernel import update
from ..ex.structs import struct
from ..ex.values import MISSING, STRUCT, Atom, Struct, Term
from .schemas import META, Association, Schema, not_loaded, schema_named, schema_of, with_meta


def assoc_loaded(value: Term) -> bool:
    require(value is None or isinstance(value, list | Struct))
    return not not_loaded(value)


def association_of(schema: Schema, name: Term) -> Association:
    association = schema.associations.get(str(name)) if isinstance(name, Atom) else None
    if association is None:
        raise argument_error(f"schema {schema.name} does not have association {inspect(name)}")
    if association.inexact:
        raise NotPorted(association.inexact)
    return association


def with_defaults(name: str, defaults: list[tuple[str, Term]]) -> Term:
    return struct(schema_named(name).new(), [(Atom(field), value) for field, value in defaults])


def build_assoc(owner: Term, name: Term, attributes: Term = MISSING) -> Term:
    association = association_of(schema_of(owner), name)
    if association.through:
        raise argument_error(f"cannot build through association `{inspect(name)}`")
    built = with_defaults(association.related, association.defaults)
    if association.related_source:
        built = with_meta(built, source=association.related_source)
    if attributes is not MISSING:
        require(isinstance(attributes, dict | list) and attributes != [])
        given = dict(attributes)
        built = struct(built, {one: given[one] for one in given.keys() - {STRUCT, META}})
    if association.kind != "has":
        return built
    return update(built, {Atom(association.related_key): owner[Atom(association.owner_key)]})
