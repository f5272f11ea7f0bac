"""Ecto.Changeset's constraints. A write turns the violation of one into an error."""

from ..ex.errors import argument_error, require
from ..ex.guards import is_atom, is_binary
from ..ex.inspection import inspect
from ..ex.values import Atom, Struct, Term, atom_name, struct_name
from .changeset_types import Relation
from .changesets import option, read, updated
from .relations import need_relation
from .schemas import META, schema_named, schema_of


def _source(changeset: Term) -> str:
    data = read(changeset, "data")
    if META not in data:
        raise argument_error(f"cannot add a constraint without a source, got: {inspect(data)}")
    return str(data[META][Atom.source])


def _usual_name(changeset: Term, names: list[Term], ending: str) -> str:
    source, data = _source(changeset), changeset[Atom.data]
    fields = schema_of(data).fields if isinstance(data, Struct) else {}
    columns = ((str(name) in fields and fields[str(name)].column) or str(name) for name in names)
    return "_".join((source, *columns, ending))


def _add(
    changeset: Term, field: Term, options: Term, name: Term, message: str, kind: Atom, error: Atom
) -> Term:
    message, match = option(options, "message", message), option(options, "match", Atom.exact)
    is_pattern = struct_name(name) == "Regex"
    require(
        is_atom(field) and is_binary(message) and (is_pattern or is_atom(name) or is_binary(name))
    )
    if match not in ((Atom.exact,) if is_pattern else (Atom.exact, Atom.prefix, Atom.suffix)):
        raise argument_error(f"invalid match type: {inspect(match)}")
    constraint = {
        Atom.constraint: atom_name(name) if is_atom(name) else name,
        Atom.error_message: message,
        Atom.error_type: error,
        Atom.field: field,
        Atom.match: match,
        Atom.type: kind,
    }
    return updated(changeset, constraints=[constraint, *read(changeset, "constraints")])


def unique_constraint(changeset: Term, fields: Term, options: Term = ()) -> Term:
    fields = [fields] if is_atom(fields) else fields
    require(isinstance(fields, list) and fields)
    name = option(options, "name") or _usual_name(changeset, fields, "index")
    field = option(options, "error_key", fields[0])
    return _add(changeset, field, options, name, "has already been taken", Atom.unique, Atom.unique)


def check_constraint(changeset: Term, field: Term, options: Term = ()) -> Term:
    if not (name := option(options, "name")):
        raise argument_error("must supply the name of the constraint")
    return _add(changeset, field, options, name, "is invalid", Atom.check, Atom.check)


def exclusion_constraint(changeset: Term, field: Term, options: Term = ()) -> Term:
    name = option(options, "name") or _usual_name(changeset, [field], "exclusion")
    message = "violates an exclusion constraint"
    return _add(changeset, field, options, name, message, Atom.exclusion, Atom.exclusion)


def foreign_key_constraint(changeset: Term, field: Term, options: Term = ()) -> Term:
    name = option(options, "name") or _usual_name(changeset, [field], "fkey")
    return _add(changeset, field, options, name, "does not exist", Atom.foreign_key, Atom.foreign)


def _association(changeset: Term, field: Term, kind: str) -> Relation:
    relation = need_relation(changeset, field, Atom.assoc)
    if relation.kind != kind:
        raise argument_error(f"this constraint needs {inspect(field)} to be a {kind} association")
    return relation


def assoc_constraint(changeset: Term, field: Term, options: Term = ()) -> Term:
    if not (name := option(options, "name")):
        owner_key = _association(changeset, field, "BelongsTo").option("owner_key")
        name = f"{_source(changeset)}_{owner_key}_fkey"
    return _add(changeset, field, options, name, "does not exist", Atom.foreign_key, Atom.assoc)


def no_assoc_constraint(changeset: Term, field: Term, options: Term = ()) -> Term:
    relation = _association(changeset, field, "Has")
    if not (name := option(options, "name")):
        source = schema_named(relation.option("related")).source
        name = f"{source}_{relation.option('related_key')}_fkey"
    message = f"{'are' if relation.is_many else 'is'} still associated with this entry"
    return _add(changeset, field, options, name, message, Atom.foreign_key, Atom.no_assoc)
