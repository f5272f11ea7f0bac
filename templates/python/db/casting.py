"""Ecto.Changeset's `cast`, `cast_assoc` and `cast_embed`: changes from outside parameters."""

from functools import partial

from ..ex import enum, keyword, maps, order, strings
from ..ex.enumerable import member
from ..ex.errors import NotPorted, argument_error, failure, require
from ..ex.guards import is_atom, is_function, is_keyword, truthy
from ..ex.inspection import inspect
from ..ex.kernel import call
from ..ex.values import MISSING, Atom, Struct, Term, atom_name, key, pair, unkey
from . import changesets, relations, types
from .changeset_types import Relation, plain_type, relation_of
from .changesets import is_changeset, is_set, option, updated, with_errors, worded
from .schemas import ecto_version, not_loaded, schema_named, schema_of
from .time_types import whole_number


def _cast_error(params: Term, problem: str) -> Exception:
    message = f"expected params to be {problem}, got: `{inspect(params)}`"
    return failure("Ecto.CastError", type=Atom.map, value=params, message=message)


def _by_strings(params: Term) -> Term:
    if not isinstance(params, dict) or isinstance(params, Struct):
        raise _cast_error(params, "a :map")
    names = [unkey(name) for name in params]
    if not any(map(is_atom, names)) or not is_atom(order.entries(params)[0][0]):
        return params
    if not all(map(is_atom, names)):
        raise _cast_error(params, "a map with atoms or string keys, and not both")
    return {atom_name(name): params[key(name)] for name in names}


def _is_empty(kind: Term, value: Term, empty_values: Term) -> bool:
    """`empty_values` is None for the default of the versions before 3.14."""
    is_text = kind != "binary" or ecto_version() < (3, 13, 3)
    if isinstance(value, str) and is_text and (empty_values is None or ecto_version() >= (3, 14)):
        value = strings.trim_leading(value)
    return member(value, [""] if empty_values is None else empty_values)


def _without_empty(kind: Term, value: Term, empty_values: Term) -> Term:
    if kind[0] == "array" and isinstance(value, list):
        kept = (_without_empty(kind[1], one, empty_values) for one in value)
        value = [one for one in kept if one is not MISSING]
    return MISSING if _is_empty(kind, value, empty_values) else value


def _default(data: Term, name: Atom) -> Term:
    return schema_of(data).new().get(name) if isinstance(data, Struct) else None


def _error(name: Atom, written: Term, invalid: types.Invalid, options: Term) -> Term:
    details = [(Atom.type, written), *(invalid.details or [(Atom.validation, Atom.cast)])]
    message = call(function, name, details) if (function := option(options, "message")) else None
    return pair(name, ("is invalid" if message is None else message, details))


def cast(data: Term, params: Term, permitted: Term, options: Term = ()) -> Term:
    params = None if params is Atom.invalid else _by_strings(params)
    earlier = changesets.start(data)
    require(isinstance(permitted, list))
    if not all(map(is_atom, permitted)):
        raise argument_error(f"cast/3 expects a list of atom keys, got: {inspect(permitted)}")
    empty_values = option(options, "empty_values")
    if ecto_version() >= (3, 14):
        empty_values = earlier[Atom.empty_values] if empty_values is None else empty_values
        earlier = earlier if is_changeset(data) else updated(earlier, empty_values=empty_values)
    changes, errors = dict(earlier[Atom.changes]), []
    for name in () if params is None else permitted:
        written = changesets.need_field(earlier, name)
        if relation := relation_of(earlier, name):
            message = f"cast/4 cannot cast {inspect(name)}, use cast_{relation.tag}/3 instead"
            raise failure("RuntimeError", message=message)
        if str(name) not in params:
            continue
        kind, struct = plain_type(written), earlier[Atom.data]
        given = _without_empty(kind, params[str(name)], empty_values)
        value = types.cast(kind, _default(struct, name) if given is MISSING else given)
        if isinstance(value, types.Invalid):
            errors.append(_error(name, written, value, options))
        elif is_set(options, "force_changes") or not types.equal(
            kind, changes.get(name, struct.get(name)), value
        ):
            changes[name] = value
    is_valid = params is not None and not errors
    made = updated(earlier, params=params, changes=changes, errors=errors, valid=is_valid)
    return changesets.merged(earlier, made) if is_changeset(data) else made


def _given_keys(relation: Relation, params: Term) -> list[Term]:
    keys = []
    for field in schema_named(relation.option("related")).primary_key:
        given = maps.get(params, field.name)
        given = given if truthy(given) else maps.get(params, Atom(field.name))
        value = types.cast(field.type, given)
        keys.append(given if isinstance(value, types.Invalid) else value)
    return keys


def _changeset_for(
    relation: Relation,
    function: Term,
    params: Term,
    current: Term,
    actions: tuple[Atom, ...],
    at: Term,
) -> Term:
    struct = relations.build(relation) if current is None else current
    if not is_function(function, 3):
        changeset = call(function, struct, params)
    elif relation.is_many:
        changeset = call(function, struct, params, at)
    else:
        raise argument_error(f"the :with of {inspect(relation.option('field'))} must have arity 2")
    require(is_changeset(changeset))
    action = Atom.insert if current is None else Atom.update
    return relations.allowed(relations.with_action(changeset, action), actions)


def _position(name: Term) -> Term:
    return name if (number := whole_number(name)) is None else number


def _shaped(relation: Relation, value: Term) -> Term:
    """A form gives a list as a map from positions, and code may give a map as a keyword list."""
    if relation.is_many and isinstance(value, dict):
        return [
            one for _, one in enum.sort([(_position(at), one) for at, one in order.entries(value)])
        ]
    if not relation.is_many and isinstance(value, list):
        return maps.new(value) if is_keyword(value) else False
    return value


def _is_blank(value: Term) -> bool:
    if isinstance(value, list):
        return all(map(changesets.is_dropped, value))
    return value is None or not_loaded(value)


def _cast_relation(changeset: Term, name: Term, options: Term, tag: Atom) -> Term:
    relation = relations.need_relation(changeset, name, tag)
    if option(options, "default_of") not in (None, relation.option("related")):
        raise NotPorted(f"a call of {inspect(relation.option('related'))}.changeset/2")
    is_required, data = is_set(options, "required"), changeset[Atom.data]
    if is_required:
        changeset = updated(changeset, required=[name, *changeset[Atom.required]])
    if str(name) in (params := changeset[Atom.params] or {}):
        changeset_for = partial(_changeset_for, relation, option(options, "with"))
        matcher = relations.Matcher(relation, partial(_given_keys, relation), changeset_for)
        current = changesets.current_of(data, relation)
        result = matcher.match(_shaped(relation, params[str(name)]), current)
        if result is types.INVALID:
            details = [(Atom.validation, tag), *relations.type_details(relation)]
            error = worded(options, "is invalid", details, "invalid_message")
            return with_errors(changeset, [pair(name, error)])
        if relations.is_change(changeset, relation, result):
            changeset = relations.with_relation(changeset, relation, result)
            if truthy(option(options, "force_update_on_change", True)):
                forced = keyword.put(changeset[Atom.repo_opts], Atom.force, True)
                changeset = updated(changeset, repo_opts=forced)
    if is_required and _is_blank(changeset[Atom.changes].get(name, data.get(name))):
        details = [(Atom.validation, Atom.required)]
        error = worded(options, "can't be blank", details, "required_message")
        return with_errors(changeset, [pair(name, error)])
    return changeset


def cast_assoc(changeset: Term, name: Term, options: Term) -> Term:
    return _cast_relation(changeset, name, options, Atom.assoc)


def cast_embed(changeset: Term, name: Term, options: Term) -> Term:
    return _cast_relation(changeset, name, options, Atom.embed)
