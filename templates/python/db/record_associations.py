"""Writes the records that a changeset's associations hold, and carries out `on_delete`."""

from collections.abc import Callable
from typing import TypeAlias

from ..ex.enumerable import iterate
from ..ex.errors import Raised, argument_error, failure
from ..ex.inspection import inspect
from ..ex.order import equal
from ..ex.values import Atom, Error, Ok, Term, changed
from .changesets import VALID, change, put_change, updated, with_errors
from .record_batches import insert_all
from .record_building import with_defaults
from .record_changes import invalid, primary_key
from .record_sql import (
    Options,
    Parameters,
    column_of,
    dumped,
    join_table,
    narrowed,
    pinned,
    qualified,
    run,
)
from .schemas import (
    META,
    Association,
    Schema,
    complete,
    ecto_version,
    not_loaded,
    schema_named,
    schema_of,
    state_of,
    with_meta,
)

Write: TypeAlias = Callable[[Atom, Term, Term], Term]  # given an action, a changeset and options
Changed: TypeAlias = list[tuple[Association, Term]]


class Related:
    """Writes one owner's associations. Once the database refuses a record, it writes no other."""

    def __init__(self, write: Write, owner: Term, options: Options) -> None:
        self._write, self._owner, self._record = write, owner, owner[Atom.data]
        passed = [Atom.timeout, Atom.prefix]
        passed += [Atom.allow_stale] if ecto_version() >= (3, 12, 5) else []
        self._options = {name: options[name] for name in passed if name in options}
        self._is_halted = False

    def write(self, associations: Changed) -> Term:
        """`{:ok, the owner with its records}`, or `{:error, its changes}`."""
        written, changes, is_valid = {}, dict(self._owner[Atom.changes]), True
        for association, given in associations:
            name = Atom(association.name)
            each = given if association.is_many else [given] if given else []
            if not each and not association.is_many:
                self._replace(association, None)
            results = [self._attempt(association, one) for one in each]
            after = [
                r.reason if isinstance(r, Error) else one
                for one, r in zip(each, results, strict=True)
            ]
            records = [
                result.value for result in results if isinstance(result, Ok) and result.value
            ]
            changes[name] = after if association.is_many else next(iter(after), None)
            written[name] = records if association.is_many else next(iter(records), None)
            is_valid = is_valid and all(isinstance(result, Ok) for result in results)
        return Ok(changed(self._record, written)) if is_valid else Error(changes)

    def _attempt(self, association: Association, changeset: Term) -> Term:
        if changeset[Atom.action] is Atom.delete and self._owner[Atom.action] is Atom.insert:
            raise argument_error(
                f"got action :delete in changeset for associated {association.related} "
                "while inserting"
            )
        if self._is_halted:
            return Error(changeset)
        if not association.is_many:
            self._replace(association, changeset[Atom.data])
        result = self._apply(association, changeset)
        self._is_halted = (
            isinstance(result, Error) and changeset[VALID] and not result.reason[VALID]
        )
        return result

    def _replace(self, association: Association, current: Term) -> None:
        """Lets go of the one record that the owner had, if it is to have another."""
        previous = self._record[Atom(association.name)]
        if self._is_halted or not previous or not_loaded(previous) or state_of(previous) == "built":
            return
        schema = schema_of(previous)
        if equal(primary_key(schema, previous), current and primary_key(schema, current)):
            return
        result = self._apply(association, updated(change(previous), action=Atom.replace))
        if isinstance(result, Error):
            raise invalid(result.reason)

    def _apply(self, association: Association, changeset: Term) -> Term:
        if changeset[Atom.action] is not Atom.replace:
            return self._by_kind(association, changeset, self._record)
        how = association.on_replace
        if how in ("raise", "mark_as_invalid"):
            raise failure("CaseClauseError", term=Atom(how))
        if (association.kind, how) == ("belongs_to", "nilify"):
            return Ok(None)
        action = Atom.delete if how.startswith("delete") else Atom.update
        try:
            result = self._by_kind(association, updated(changeset, action=action), None)
        except Raised as error:
            if how == "delete_if_exists" and error.value.module_name == "Ecto.StaleEntryError":
                return Ok(None)
            raise
        return result if isinstance(result, Error) else Ok(None)

    def _by_kind(self, association: Association, changeset: Term, parent: Term) -> Term:
        """`parent` is nil for a record that is to belong to none."""
        action = changeset[Atom.action]
        if association.kind == "many_to_many":
            return self._joined(association, changeset)
        if association.kind == "has":
            result = self._child(association, changeset, parent)
        else:
            result = self._store(changeset)
        return Ok(None) if action is Atom.delete and isinstance(result, Ok) else result

    def _store(self, changeset: Term) -> Term:
        return self._write(
            changeset[Atom.action], self._beside(changeset), [*self._options.items()]
        )

    def _beside(self, changeset: Term) -> Term:
        """A record with no prefix of its own takes its owner's."""
        data, prefix = changeset[Atom.data], _prefix_of(self._record)
        if prefix is None or _prefix_of(data) is not None:
            return changeset
        return updated(changeset, data=with_meta(data, prefix=prefix))

    def _child(self, association: Association, changeset: Term, parent: Term) -> Term:
        name = Atom(association.related_key)
        original = changeset[Atom.changes].get(name)
        if changeset[Atom.action] is not Atom.delete:
            changeset = put_change(changeset, name, parent and parent[Atom(association.owner_key)])
        if isinstance(result := self._store(changeset), Ok):
            return result
        return Error(updated(result.reason, changes=result.reason[Atom.changes] | {name: original}))

    def _joined(self, association: Association, changeset: Term) -> Term:
        if changeset[Atom.action] is Atom.delete:
            self._unlink(association, changeset[Atom.data])
            return Ok(None)
        result = self._store(changeset)
        if isinstance(result, Error) or self._is_linked(association, changeset):
            return result
        keys = self._join_keys("insert", association, result.value)
        row = {Atom(name): value for name, value in keys.items()}
        if association.join_schema:
            link = change(
                changed(with_defaults(association.join_schema, association.join_defaults), row)
            )
            link = updated(link, action=Atom.insert, constraints=self._owner[Atom.constraints])
            if isinstance(linked := self._store(link), Error):
                return Error(with_errors(self._beside(changeset), linked.reason[Atom.errors]))
        else:
            options = {Atom.prefix: _prefix_of(self._record)} | self._options
            insert_all(association.join_table, [row], [*options.items()])
        return result

    def _is_linked(self, association: Association, changeset: Term) -> bool:
        if Atom.insert in (self._owner[Atom.action], changeset[Atom.action]):
            return False
        name = Atom(association.related_key)
        others = iterate(self._record[Atom(association.name)])
        return any(equal(other[name], changeset[Atom.data][name]) for other in others)

    def _join_keys(self, action: str, association: Association, related: Term) -> dict[str, Term]:
        ends = ((self._record, association.owner_key), (related, association.related_key))
        values = []
        for record, name in ends:
            if (value := record[Atom(name)]) is None:
                message = f"could not {action} join entry because `{name}` is nil"
                raise failure("RuntimeError", message=f"{message} in {inspect(record)}")
            schema = schema_of(record)
            is_bare = association.join_table
            values.append(dumped(action, schema, schema.fields[name], value) if is_bare else value)
        return dict(zip(association.join_keys, values, strict=True))

    def _unlink(self, association: Association, related: Term) -> None:
        prefix = _prefix_of(self._record) or self._options.get(Atom.prefix)
        schema, table = join_table(association, prefix)
        params, tests = Parameters(), []
        for name, value in self._join_keys("delete", association, related).items():
            column, kind = column_of(schema, name)
            tests.append(f"j1.{column} = {params.add(pinned(kind, value))}")
        last = narrowed(tests[1], association.join_where, schema, "j1", params)
        run(f"DELETE FROM {table} AS j1 WHERE {tests[0]} AND ({last})", params, self._options)


def _prefix_of(record: Term) -> Term:
    return complete(record)[META][Atom.prefix]


def release(association: Association, owner: Schema, record: Term, options: Options) -> None:
    """What `on_delete` does to the rows that point at a record."""
    if (value := record[Atom(association.owner_key)]) is None:
        return
    if association.kind == "many_to_many":
        schema, table = join_table(association, options.get(Atom.prefix))
        column, _ = column_of(schema, association.join_keys[0])
        kind = owner.fields[association.owner_key].type
    else:
        schema = schema_named(association.related)
        prefix = schema.prefix or _prefix_of(record) or options.get(Atom.prefix)
        table = qualified(prefix, association.related_source or schema.source)
        column, kind = column_of(schema, association.related_key)
    is_kept = association.on_delete == "nilify_all"
    statement = f"UPDATE {table} SET {column} = NULL" if is_kept else f"DELETE FROM {table}"
    run(f"{statement} WHERE {column} = $1", Parameters([pinned(kind, value)]), options)
