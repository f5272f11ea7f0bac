"""Changes to embeds and associations: which new value stands for which current one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from ..ex import keyword, order, structs
from ..ex.errors import NotPorted, argument_error, failure
from ..ex.guards import is_pair
from ..ex.inspection import inspect
from ..ex.values import MISSING, STRUCT, Atom, Struct, Term, key, pair
from . import changesets
from .changeset_types import Relation, relation_of
from .changesets import VALID, current_of, is_changeset, need_field, updated, with_errors
from .schemas import META, schema_named, state_of, with_meta
from .types import INVALID

IGNORED = Atom.ignore
_ACTIONS = {"built": Atom.insert, "loaded": Atom.update, "deleted": Atom.delete}


class Changed(NamedTuple):
    value: Term  # a changeset, a list of them, or nil
    is_valid: bool


def _runtime_error(message: str) -> Exception:
    return failure("RuntimeError", message=message)


def key_names(relation: Relation) -> list[Atom]:
    return [Atom(one.name) for one in schema_named(relation.option("related")).primary_key]


def _stored_keys(names: list[Atom], value: Term) -> list[Term]:
    if isinstance(value, list):
        return [keyword.get(value, name) for name in names]
    return [(value[Atom.data] if is_changeset(value) else value).get(name) for name in names]


def build(relation: Relation) -> Term:
    """A new struct for the relation."""
    defaults, queryable = relation.option("defaults") or [], relation.option("queryable")
    if not isinstance(defaults, list):
        raise NotPorted(f"the computed defaults of the association `{relation.option('field')}`")
    struct = structs.struct(schema_named(relation.option("related")).new(), defaults)
    return with_meta(struct, source=queryable[0]) if is_pair(queryable) else struct


def with_action(changeset: Term, action: Atom) -> Term:
    return changeset if changeset[Atom.action] else updated(changeset, action=action)


def allowed(changeset: Term, actions: tuple[Atom, ...]) -> Term:
    action = changeset[Atom.action]
    if action not in (*actions, IGNORED):
        raise _runtime_error(f"cannot {action} related {inspect(changeset[Atom.data])} here")
    return changeset


def _replaced(relation: Relation, current: Term) -> Term:
    """The changeset for a current value that the new ones leave out, or `INVALID`."""
    if relation.option("on_replace") is Atom.mark_as_invalid:
        return INVALID
    if relation.option("on_replace") is Atom("raise"):
        name, owner = inspect(relation.option("field")), inspect(relation.option("owner"))
        raise _runtime_error(f"cannot replace {name} of {owner}, whose `:on_replace` is `:raise`")
    return with_action(changesets.start(current), Atom.replace)


def _actions_for(keys: list[Term]) -> tuple[Atom, ...]:
    is_new = all(one is None for one in keys)
    return (Atom.insert, Atom.update, Atom.delete) if is_new else (Atom.update, Atom.delete)


def _is_idle(changeset: Term) -> bool:
    return (
        changeset[VALID] and not changeset[Atom.changes] and changeset[Atom.action] is Atom.update
    )


@dataclass
class Matcher:
    """Pairs new values with current ones by their primary keys."""

    relation: Relation
    keys_of: Callable[[Term], list[Term]]  # of a new value
    # Given a new value, the current one or nil, the allowed actions and the position.
    changeset_for: Callable[[Term, Term, tuple[Atom, ...], Term], Term]

    def match(self, value: Term, current: Term) -> Term:
        """A `Changed`, or `IGNORED`, or `INVALID`."""
        if self.relation.is_many:
            return self._many(value, current or []) if isinstance(value, list) else INVALID
        if value is None:
            is_refused = current is not None and _replaced(self.relation, current) is INVALID
            return INVALID if is_refused else Changed(None, True)
        return self._one(value, current) if isinstance(value, dict | list) else INVALID

    def _is_same(self, value: Term, current: Term) -> bool:
        keys = self.keys_of(value)
        if keys and order.equal(keys, _stored_keys(key_names(self.relation), current)):
            return True
        is_updated = self.relation.option("on_replace") is Atom.update
        if is_updated and isinstance(value, Struct):
            name = inspect(self.relation.option("field"))
            raise _runtime_error(f"{name} has `on_replace: :update`, so it takes no struct")
        return is_updated

    def _one(self, value: Term, current: Term) -> Term:
        if current is not None and self._is_same(value, current):
            changeset = self.changeset_for(value, current, _actions_for(self.keys_of(value)), None)
            if _is_idle(changeset):
                return IGNORED
        elif current is not None and _replaced(self.relation, current) is INVALID:
            return INVALID
        else:
            changeset = self.changeset_for(value, None, (Atom.insert,), None)
        return (
            IGNORED if changeset[Atom.action] is IGNORED else Changed(changeset, changeset[VALID])
        )

    def _many(self, values: list[Term], current: list[Term]) -> Term:
        if not values and not current:
            return Changed([], True)
        names = key_names(self.relation)
        stored = [_stored_keys(names, one) for one in current]
        left = {
            key(keys or at): one for at, (keys, one) in enumerate(zip(stored, current, strict=True))
        }
        unmet = stored if self.relation.option("ordered") else []
        made: list[Term] = []
        seen: set[Term] = set()
        is_idle = True
        for position, value in enumerate(values):
            if not isinstance(value, dict | list):
                return INVALID
            keys = self.keys_of(value)
            struct = left.pop(key(keys), None)
            actions = (Atom.insert,) if struct is None else _actions_for(keys)
            changeset = self.changeset_for(value, struct, actions, position)
            if changeset[Atom.action] is not IGNORED:
                keys = [
                    changeset[Atom.changes].get(name, changeset[Atom.data].get(name))
                    for name in names
                ]
                if self.relation.option("unique") and None not in keys and key(keys) in seen:
                    for name in names:
                        changeset = changesets.add_error(changeset, name, "has already been taken")
                seen.add(key(keys))
                made.append(changeset)
                is_idle = is_idle and struct is not None and _is_idle(changeset)
            unmet = unmet[1:] if unmet and order.same(unmet[0], keys) else unmet
        if is_idle and not unmet and not left:
            return IGNORED
        for _, struct in order.entries(left):
            if (replaced := _replaced(self.relation, struct)) is INVALID:
                return INVALID
            made.insert(0, replaced)
        return Changed(made, all(one[VALID] for one in made))


def _changeset_for(
    relation: Relation, value: Term, current: Term, actions: tuple[Atom, ...], _at: Term
) -> Term:
    if isinstance(value, Struct):
        changeset = changesets.start(value)
    else:
        changeset = changesets.change(build(relation) if current is None else current, value)
    data = changeset[Atom.data]
    is_checked = current is None or is_changeset(value)
    if is_checked and data.get(STRUCT) is not relation.option("related"):
        related = relation.option("related")
        raise argument_error(
            f"expected changeset data to be a {related} struct, got: {inspect(data)}"
        )
    if META in data and (current is None or not isinstance(value, Struct)):
        changeset = with_action(changeset, _ACTIONS[state_of(data)])
    if current is None:
        return with_action(changeset, Atom.insert)
    return allowed(with_action(changeset, Atom.update), actions)


def change_relation(relation: Relation, value: Term, current: Term) -> Term:
    """A `Changed`, or `IGNORED`, or `INVALID`."""
    keys_of = partial(_stored_keys, key_names(relation))
    return Matcher(relation, keys_of, partial(_changeset_for, relation)).match(value, current)


def type_details(relation: Relation) -> list[Term]:
    """What the error "is invalid" says of a relation."""
    return [(Atom.type, (Atom.array, Atom.map) if relation.is_many else Atom.map)]


def is_change(changeset: Term, relation: Relation, result: Term) -> bool:
    original = changeset[Atom.data].get(relation.option("field"))
    return isinstance(result, Changed) and not order.equal(result.value, original)


def with_relation(changeset: Term, relation: Relation, result: Changed) -> Term:
    changeset = changesets.with_change(changeset, relation.option("field"), result.value)
    return updated(changeset, valid=changeset[VALID] and result.is_valid)


def put_relation(changeset: Term, relation: Relation, value: Term) -> Term:
    name = relation.option("field")
    result = change_relation(relation, value, current_of(changeset[Atom.data], relation))
    if result is INVALID:
        return with_errors(changeset, [pair(name, ("is invalid", type_details(relation)))])
    if is_change(changeset, relation, result):
        return with_relation(changeset, relation, result)
    return changesets.delete_change(changeset, name)


def need_relation(changeset: Term, name: Term, tag: Atom) -> Relation:
    written, relation = need_field(changeset, name), relation_of(changeset, name)
    if isinstance(written, str):
        raise NotPorted(written)
    if relation is None or relation.tag is not tag:
        raise argument_error(f"expected `{name}` to be an {tag}")
    return relation


def put_assoc(changeset: Term, name: Term, value: Term, _options: Term = ()) -> Term:
    return put_relation(changeset, need_relation(changeset, name, Atom.assoc), value)


def put_embed(changeset: Term, name: Term, value: Term, _options: Term = ()) -> Term:
    return put_relation(changeset, need_relation(changeset, name, Atom.embed), value)


def _get(changeset: Term, name: Term, form: Term, tag: Atom) -> Term:
    if form is Atom.struct:
        return changesets.get_field(changeset, name)
    relation = need_relation(changeset, name, tag)
    if (value := changesets.get_change(changeset, name, MISSING)) is MISSING:
        value = current_of(changeset[Atom.data], relation)
    if isinstance(value, list):
        return [changesets.start(one) for one in value]
    return value and changesets.start(value)


def get_assoc(changeset: Term, name: Term, form: Term = Atom.changeset) -> Term:
    return _get(changeset, name, form, Atom.assoc)


def get_embed(changeset: Term, name: Term, form: Term = Atom.changeset) -> Term:
    return _get(changeset, name, form, Atom.embed)
