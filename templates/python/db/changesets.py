"""Ecto.Changeset: making one, and reading and changing its fields."""

from ..ex import keyword, maps, order
from ..ex.enumerable import iterate
from ..ex.errors import CaseClauseError, NotPorted, argument_error, failure, key_error, require
from ..ex.guards import is_atom, is_binary, is_function, is_pair, truthy
from ..ex.inspection import inspect
from ..ex.kernel import call
from ..ex.values import MISSING, Atom, Error, Ok, Struct, Term, key, pair, struct_name
from ..ex.values import changed as with_entries
from . import types
from .changeset_types import Relation, plain_type, relation_of, types_of
from .schemas import META, complete, ecto_version, not_loaded, schema_of, state_of

VALID = Atom("valid?")
_LARGEST_LOCK = 2_147_483_647
_BLANK: dict[Term, Term] = {
    VALID: True,
    **dict.fromkeys((Atom.action, Atom.params, Atom.repo)),
    Atom.changes: {},
    Atom.filters: {},
    Atom.constraints: [],
    Atom.errors: [],
    Atom.prepare: [],
    Atom.repo_opts: [],
    Atom.required: [],
    Atom.validations: [],
    Atom.empty_values: [""],
}


def is_changeset(value: Term) -> bool:
    return struct_name(value) == "Ecto.Changeset"


def read(changeset: Term, name: str) -> Term:
    require(is_changeset(changeset))
    if Atom.types not in changeset:
        raise NotPorted("Ecto.Changeset's functions on the changeset of an Oban.Job")
    return changeset[Atom(name)]


def updated(changeset: Term, **fields: Term) -> Term:
    """A copy with these fields. `valid` is `valid?`."""
    named = {VALID if name == "valid" else Atom(name): value for name, value in fields.items()}
    return Struct("Ecto.Changeset", changeset | named)


def with_errors(changeset: Term, errors: list[Term]) -> Term:
    if not errors:
        return changeset
    return updated(changeset, errors=errors + changeset[Atom.errors], valid=False)


def need_field(changeset: Term, name: Term) -> Term:
    """The field's type, as Elixir writes it."""
    written = read(changeset, "types").get(key(name))
    if written is None:
        raise argument_error(f"unknown field `{inspect(name)}` in {inspect(changeset[Atom.data])}")
    return written


def start(data: Term) -> Term:
    """A changeset for a schema's struct or for `{data, types}`. A changeset stays as it is."""
    if is_changeset(data):
        return data
    if is_pair(data) and isinstance(data[0], dict):
        return updated(_BLANK, data=data[0], types=maps.new(data[1]))
    require(isinstance(data, Struct))
    return updated(_BLANK, data=complete(data), types=types_of(schema_of(data)))


def change(data: Term, changes: Term = ()) -> Term:
    require(changes == () or isinstance(changes, dict | list))
    changeset = start(data)
    for entry in iterate(changes) if changes else ():
        if not is_pair(entry):
            raise argument_error(
                f"changes must be a keyword list or a map, got: {inspect(changes)}"
            )
        changeset = put_change(changeset, *entry)
    return changeset


def put_change(changeset: Term, name: Term, value: Term) -> Term:
    written = need_field(changeset, name)
    if relation := relation_of(changeset, name):
        from .relations import put_relation  # relations.py needs this module

        return put_relation(changeset, relation, value)
    if types.equal(plain_type(written), changeset[Atom.data].get(name), value):
        return delete_change(changeset, name)
    return with_change(changeset, name, value)


def with_change(changeset: Term, name: Term, value: Term) -> Term:
    return updated(changeset, changes=changeset[Atom.changes] | {name: value})


def force_change(changeset: Term, name: Term, value: Term) -> Term:
    need_field(changeset, name)
    if relation := relation_of(changeset, name):
        message = f"force_change/3 cannot change {inspect(name)}, use put_{relation.tag}/4 instead"
        raise failure("RuntimeError", message=message)
    return with_change(changeset, name, value)


def _change_of(changeset: Term, name: Term) -> Term:
    require(is_atom(name))
    return read(changeset, "changes").get(key(name), MISSING)


def delete_change(changeset: Term, name: Term) -> Term:
    if _change_of(changeset, name) is MISSING:
        return changeset
    return updated(changeset, changes=maps.delete(changeset[Atom.changes], name))


def update_change(changeset: Term, name: Term, function: Term) -> Term:
    value = _change_of(changeset, name)
    return changeset if value is MISSING else put_change(changeset, name, call(function, value))


def get_change(changeset: Term, name: Term, default: Term = None) -> Term:
    return default if (value := _change_of(changeset, name)) is MISSING else value


def fetch_change(changeset: Term, name: Term) -> Term:
    return Atom.error if (value := _change_of(changeset, name)) is MISSING else Ok(value)


def fetch_change_or_raise(changeset: Term, name: Term) -> Term:
    if (value := _change_of(changeset, name)) is MISSING:
        raise key_error(name, changeset[Atom.changes])
    return value


def current_of(data: Term, relation: Relation) -> Term:
    """What the struct holds. One that was never stored has nothing to preload."""
    name = relation.option("field")
    if not not_loaded(value := data.get(name)):
        return value
    if META in data and state_of(data) == "built":
        return [] if relation.is_many else None
    message = f"the association `{name}` of `{struct_name(data)}` must be preloaded to be changed"
    raise failure("RuntimeError", message=message)


def is_dropped(value: Term) -> bool:
    return is_changeset(value) and value[Atom.action] in (Atom.delete, Atom.replace)


def _applied(relation: Relation, value: Term) -> Term:
    if relation.is_many:
        return [apply_changes(one) for one in value if not is_dropped(one)]
    return None if value is None or is_dropped(value) else apply_changes(value)


def fetch_field(changeset: Term, name: Term) -> Term:
    value, relation = _change_of(changeset, name), relation_of(changeset, name)
    if value is not MISSING:
        return Atom.changes, _applied(relation, value) if relation else value
    if key(name) not in (data := changeset[Atom.data]):
        return Atom.error
    return Atom.data, current_of(data, relation) if relation else data[key(name)]


def fetch_field_or_raise(changeset: Term, name: Term) -> Term:
    if (found := fetch_field(changeset, name)) is Atom.error:
        raise key_error(name, changeset[Atom.data])
    return found[1]


def get_field(changeset: Term, name: Term, default: Term = None) -> Term:
    if not is_atom(name):
        return read(changeset, "data").get(key(name), default)
    return default if (found := fetch_field(changeset, name)) is Atom.error else found[1]


def changed(changeset: Term, name: Term, options: Term = ()) -> bool:
    value, written = _change_of(changeset, name), need_field(changeset, name)
    if value is MISSING:
        return False
    if relation := relation_of(changeset, name):
        if options:
            raise argument_error(f"invalid options for {relation.tag} field")
        if value is None and ecto_version() < (3, 14):
            raise key_error(Atom.action, None)
        related = value if relation.is_many else [value]
        return any(
            one is None or one[Atom.action] is not Atom.update or one[Atom.changes]
            for one in related
        )
    sides = {Atom("from"): changeset[Atom.data].get(name), Atom.to: value}
    return all(types.equal(plain_type(written), sides[side], wanted) for side, wanted in options)


def apply_changes(changeset: Term) -> Term:
    entries = {}
    for name, value in order.entries(read(changeset, "changes")):
        if relation := relation_of(changeset, name):
            entries[name] = related = _applied(relation, value)
            if relation.kind == "BelongsTo" and (related or ecto_version() >= (3, 14)):
                entries[relation.option("owner_key")] = (
                    related and related[relation.option("related_key")]
                )
        elif name in changeset[Atom.types]:
            entries[name] = value
    return with_entries(changeset[Atom.data], entries) if entries else changeset[Atom.data]


def apply_action(changeset: Term, action: Term) -> Term:
    is_valid = read(changeset, "valid?")
    if not is_atom(action):
        raise argument_error(f"expected action to be an atom, got: {inspect(action)}")
    return Ok(apply_changes(changeset)) if is_valid else Error(updated(changeset, action=action))


def apply_action_or_raise(changeset: Term, action: Term) -> Term:
    result = apply_action(changeset, action)
    if isinstance(result, Error):
        raise failure("Ecto.InvalidChangesetError", action=action, changeset=result.reason)
    return result.value


def add_error(changeset: Term, name: Term, message: Term, details: Term = MISSING) -> Term:
    require(is_changeset(changeset) and is_binary(message))
    return with_errors(changeset, [pair(name, (message, [] if details is MISSING else details))])


def traverse_errors(changeset: Term, function: Term) -> Term:
    takes_all = is_function(function, 3)
    require(is_changeset(changeset) and (takes_all or is_function(function, 1)))
    changeset = Struct("Ecto.Changeset", {Atom.types: {}} | changeset)  # A job's has none.
    found: dict[Term, Term] = {}
    for name, error in reversed(changeset[Atom.errors]):
        worded = call(function, changeset, name, error) if takes_all else call(function, error)
        found[key(name)] = [worded, *found.get(key(name), ())]
    for name, value in order.entries(changeset[Atom.changes]):
        if (relation := relation_of(changeset, name)) and value:
            inner = [
                traverse_errors(one, function) for one in (value if relation.is_many else [value])
            ]
            if any(inner):
                found[name] = inner if relation.is_many else inner[0]
    return found


def _unique(items: list[Term]) -> list[Term]:
    return list({key(one): one for one in items}.values())


def merged(first: Term, second: Term) -> Term:
    """The first, with what the second was cast from and came to."""
    params = first[Atom.params], second[Atom.params]
    return updated(
        first,
        params=None if params == (None, None) else {**(params[0] or {}), **(params[1] or {})},
        valid=first[VALID] and second[VALID],
        types=first[Atom.types] | second[Atom.types],
        changes=first[Atom.changes] | second[Atom.changes],
        errors=_unique(first[Atom.errors] + second[Atom.errors]),
        required=_unique(first[Atom.required] + second[Atom.required]),
    )


def _either(first: Term, second: Term, name: str) -> Term:
    left, right = first[Atom(name)], second[Atom(name)]
    if left is not None and right is not None and not order.same(left, right):
        raise argument_error(f"different :{name} when merging changesets")
    return right if left is None else left


def merge(first: Term, second: Term) -> Term:
    if not order.same(read(first, "data"), read(second, "data")):
        raise argument_error("different :data when merging changesets")
    if ecto_version() >= (3, 14):
        _either(first, second, "empty_values")
        first = updated(first, prepare=second[Atom.prepare] + first[Atom.prepare])
    both = updated(
        first,
        repo=_either(first, second, "repo"),
        action=_either(first, second, "action"),
        repo_opts=keyword.merge(first[Atom.repo_opts], second[Atom.repo_opts]),
        filters=first[Atom.filters] | second[Atom.filters],
        validations=first[Atom.validations] + second[Atom.validations],
        constraints=first[Atom.constraints] + second[Atom.constraints],
    )
    return merged(both, second)


def prepare_changes(changeset: Term, function: Term) -> Term:
    require(is_function(function, 1))
    return updated(changeset, prepare=[function, *read(changeset, "prepare")])


def _next_lock(current: Term) -> Term:
    if order.greater_equal(current, _LARGEST_LOCK):
        return 1
    require(isinstance(current, int))
    return current + 1


def optimistic_lock(data: Term, name: Term, advance: Term = _next_lock) -> Term:
    changeset = start(data)
    current = get_field(changeset, name)
    if current is not None:
        changeset = updated(changeset, filters=changeset[Atom.filters] | {name: current})
    return prepare_changes(
        changeset, lambda written: with_change(written, name, call(advance, current))
    )


def option(options: Term, name: str, default: Term = None) -> Term:
    return keyword.get(list(options), Atom(name), default)


def is_set(options: Term, name: str) -> bool:
    return truthy(option(options, name))


def worded(options: Term, default: str, details: list[Term], name: str = "message") -> Term:
    """An error, with the message that the options give if they give one."""
    message = option(options, name, default)
    if is_pair(message) and is_binary(message[0]):
        return message[0], keyword.merge(details, message[1])
    if not is_binary(message):
        raise CaseClauseError(message)
    return message, details
