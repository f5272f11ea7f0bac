"""What Ecto does to a changeset before it is written, and to the embeds in it."""

from collections.abc import Iterable

from ..ex import uuids
from ..ex.errors import NotPorted, Raised, argument_error, failure
from ..ex.inspection import inspect
from ..ex.messages import WORDINGS
from ..ex.structs import struct
from ..ex.values import Atom, Term, changed
from .changesets import (
    VALID,
    change,
    is_changeset,
    put_change,
    traverse_errors,
    updated,
    with_errors,
)
from .schemas import Embed, Generated, Schema, embed_of, not_loaded, schema_named
from .types import generate


def invalid(changeset: Term) -> Raised:
    return failure("Ecto.InvalidChangesetError", action=changeset[Atom.action], changeset=changeset)


def _worded(error: Term) -> str:
    errors = inspect(traverse_errors(error[Atom.changeset], lambda one: one))
    problem = f"could not perform {error[Atom.action]} because changeset is invalid."
    return f"{problem}\n\nErrors\n\n    {errors}\n"


WORDINGS["Ecto.InvalidChangesetError"] = _worded


def surfaced(changeset: Term, schema: Schema, names: Iterable[str]) -> Term:
    """An insert also writes what the struct holds, unless that is nil."""
    changes, errors = dict(changeset[Atom.changes]), list[Term]()
    for name in map(Atom, names):
        value = changeset[Atom.data].get(name)
        if name in changes or not_loaded(value):
            continue
        association = schema.associations.get(str(name))
        relation = association or embed_of(schema.fields[str(name)].type)
        if relation is None:
            changes |= {} if value is None else {name: value}
        elif value != ([] if relation.is_many else None):
            if association and association.inexact:
                raise NotPorted(association.inexact)
            blank = changed(schema.new(), {name: [] if relation.is_many else None})
            added = put_change(change(blank), name, value)
            changes |= added[Atom.changes]
            errors = added[Atom.errors] or errors
    return with_errors(updated(changeset, changes=changes), errors)


def prepared(changeset: Term) -> Term:
    """Runs the functions of `prepare_changes`."""
    for function in reversed(changeset[Atom.prepare]):
        if not is_changeset(changeset := function(changeset)):
            message = "expected the function given to prepare_changes/2 to return an Ecto.Changeset"
            raise failure("RuntimeError", message=f"{message}, got: `{inspect(changeset)}`")
    return changeset


def generated(groups: list[Generated], changes: dict[Term, Term]) -> dict[Term, Term]:
    """Timestamps and the like, for the fields that have no change."""
    values: dict[Term, Term] = {}
    for group in groups:
        names = [name for name in map(Atom, group.fields) if name not in changes]
        values |= dict.fromkeys(names, generate(group.type))
    return values


def primary_key(schema: Schema, record: Term) -> dict[Term, Term]:
    if not schema.primary_key:
        message = f"schema `{schema.name}` has no primary key"
        raise failure("Ecto.NoPrimaryKeyFieldError", message=message, schema=schema.module)
    return {Atom(field.name): record[Atom(field.name)] for field in schema.primary_key}


def needed_key(schema: Schema, record: Term) -> dict[Term, Term]:
    if None in (values := primary_key(schema, record)).values():
        message = f"struct `{inspect(record)}` is missing primary key value"
        raise failure("Ecto.NoPrimaryKeyValueError", message=message, struct=record)
    return values


def embedded(changeset: Term, schema: Schema, action: Atom) -> dict[Term, Term]:
    """The new value of each embed that has a change."""
    values = {}
    for field in schema.embeds:
        name, embed = Atom(field.name), embed_of(field.type)
        if embed and name in changeset[Atom.changes]:
            given = changeset[Atom.changes][name]
            each = given if embed.is_many else [given] if given else []
            made = [record for one in each if (record := _embed(embed, one, action))]
            values[name] = made if embed.is_many else next(iter(made), None)
    return values


def _embed(embed: Embed, changeset: Term, owner_action: Atom) -> Term:
    action, schema = changeset[Atom.action], schema_named(embed.schema)
    if action is Atom.update and owner_action is Atom.insert:
        action = Atom.insert
    changeset = prepared(changeset)
    data = changeset[Atom.data]
    if not changeset[VALID]:
        raise argument_error(
            f"changeset for embedded {schema.name} is invalid, "
            "but the parent changeset was not marked as invalid"
        )
    if action in (Atom.replace, Atom.delete):
        return None
    if action is Atom.update and not changeset[Atom.changes]:
        return data
    if action is Atom.insert:
        changeset = surfaced(changeset, schema, (field.name for field in schema.stored))
    elif schema.primary_key:
        needed_key(schema, data)
    changes = changeset[Atom.changes] | embedded(changeset, schema, action)
    if action is Atom.insert and schema.autogenerate_id:
        if schema.fields[schema.autogenerate_id].type == "id":
            raise argument_error(
                f"embedded schema `{schema.name}` cannot autogenerate `:id` primary keys"
            )
        changes.setdefault(Atom(schema.autogenerate_id), uuids.generate())
    groups = schema.autogenerate if action is Atom.insert else schema.autoupdate
    return struct(data, changes | generated(groups, changes))
