"""A Repo's `insert`, `update` and `delete`, of one record."""

from collections.abc import Callable

from ..ex import uuids
from ..ex.errors import NotPorted, argument_error, require
from ..ex.guards import truthy
from ..ex.inspection import inspect
from ..ex.order import equal
from ..ex.values import Atom, Error, Ok, Struct, Term, changed
from .changesets import VALID, change, is_changeset, updated
from .record_associations import Changed, Related, release
from .record_batches import values_sql
from .record_changes import (
    embedded,
    generated,
    invalid,
    needed_key,
    prepared,
    surfaced,
)
from .record_conflicts import conflict_of
from .record_outcomes import Statement, outcome
from .record_sql import (
    Options,
    Parameters,
    dumped,
    field_value,
    needed_field,
    options_of,
    qualified,
    quoted,
    returned_names,
    returning,
)
from .schemas import (
    META,
    Association,
    Field,
    complete,
    ecto_version,
    schema_of,
    state_of,
    with_meta,
)
from .transactions import atomically, in_transaction, rollback


def insert(given: Term, options: Term = ()) -> Term:
    return _write(Atom.insert, given, options)


def update(changeset: Term, options: Term = ()) -> Term:
    return _write(Atom.update, _need_changeset(changeset, "update"), options)


def delete(given: Term, options: Term = ()) -> Term:
    return _write(Atom.delete, given, options)


def insert_or_update(changeset: Term, options: Term = ()) -> Term:
    state = state_of(_need_changeset(changeset, "insert_or_update")[Atom.data])
    if state == "deleted":
        raise argument_error(
            "the changeset has an invalid state for Repo.insert_or_update/2: deleted"
        )
    return _write(Atom.insert if state == "built" else Atom.update, changeset, options)


def insert_or_raise(given: Term, options: Term = ()) -> Term:
    return _or_raise(insert(given, options))


def update_or_raise(changeset: Term, options: Term = ()) -> Term:
    return _or_raise(update(changeset, options))


def delete_or_raise(given: Term, options: Term = ()) -> Term:
    return _or_raise(delete(given, options))


def insert_or_update_or_raise(changeset: Term, options: Term = ()) -> Term:
    return _or_raise(insert_or_update(changeset, options))


def _or_raise(result: Term) -> Term:
    if isinstance(result, Ok):
        return result.value
    raise invalid(result.reason)


def _need_changeset(given: Term, function: str) -> Term:
    require(isinstance(given, Struct))
    if not is_changeset(given):
        raise argument_error(f"giving a struct to Ecto.Repo.{function}/2 is not supported")
    return given


def _write(action: Atom, given: Term, keywords: Term) -> Term:
    require(isinstance(given, Struct))
    changeset = change(given)
    earlier, is_valid = changeset[Atom.action], changeset[VALID]
    if earlier not in (None, action) and (is_valid or earlier is not Atom.ignore):
        raise argument_error(
            f"a changeset with action {inspect(earlier)} was given to Repo.{action}/2"
        )
    options = options_of([*keywords, *changeset[Atom.repo_opts]])
    changeset = updated(changeset, action=action, repo_opts=list(keywords))
    if not is_valid:
        return Error(changeset)
    write = _Write(changeset, options)
    if action is Atom.insert:
        return write.insert()
    return write.update() if action is Atom.update else write.delete()


class _Write:
    def __init__(self, changeset: Term, options: Options) -> None:
        require(isinstance(changeset[Atom.data], Struct))
        self._data, self._schema = complete(changeset[Atom.data]), schema_of(changeset[Atom.data])
        if META not in self._data:
            raise argument_error(f"{self._schema.name} needs to be a schema with source")
        self._changeset, self._options = updated(changeset, data=self._data), options
        self._action = changeset[Atom.action]
        self._source = self._data[META][Atom.source]
        self._prefix = options.get(Atom.prefix, self._data[META][Atom.prefix])
        self._table = qualified(self._prefix, self._source)
        names = returned_names(self._schema, options)
        names = [*names, *(Atom(one.name) for one in self._schema.stored if one.read_after_writes)]
        self._returned = [needed_field(self._schema, name) for name in dict.fromkeys(names)][::-1]
        allowed = ("always", "insert") if self._action is Atom.insert else ("always",)
        self._writable = {one.name: one for one in self._schema.stored if one.writable in allowed}

    def insert(self) -> Term:
        direct = (one.name for one in self._schema.associations.values() if not one.through)
        changeset = surfaced(self._changeset, self._schema, [*self._writable, *direct])
        return self._with_associations(self._writable_only(changeset, (3, 12, 5)), self._insert)

    def update(self) -> Term:
        filters = self._changeset[Atom.filters] | needed_key(self._schema, self._data)
        changeset = self._writable_only(self._changeset, (3, 12, 5))
        if not changeset[Atom.changes] and not truthy(self._options.get(Atom.force)):
            return Ok(self._data)
        return self._with_associations(changeset, lambda *given: self._update(filters, *given))

    def delete(self) -> Term:
        released = [one for one in self._schema.associations.values() if one.on_delete != "nothing"]

        def work() -> Term:
            changeset = prepared(self._changeset)
            if not changeset[VALID]:
                return Error(changeset)
            params = Parameters()
            filters = changeset[Atom.filters] | needed_key(self._schema, self._data)
            where, shown = self._where(filters, params)
            for association in released:
                release(association, self._schema, changeset[Atom.data], self._options)
            sql = f"DELETE FROM {self._table}{where}{self._returning(self._returned)}"
            result = outcome(Statement(sql, params, self._source, shown), changeset, self._options)
            return self._record(result, changeset, {}, self._returned, "deleted")

        return self._together(work, bool(released))

    def _writable_only(self, changeset: Term, since: tuple[int, ...]) -> Term:
        """Earlier versions of Ecto show the other changes in the record, without writing them."""
        others = {Atom(one.name) for one in self._schema.stored if one.name not in self._writable}
        if not others or ecto_version() < since:
            return changeset
        changes = changeset[Atom.changes]
        return updated(changeset, changes={name: changes[name] for name in changes.keys() - others})

    def _together(self, work: Callable[[], Term], is_compound: bool) -> Term:
        if not (is_compound or self._changeset[Atom.prepare]) or in_transaction():
            return work()

        def body() -> Term:
            result = work()
            return result.value if isinstance(result, Ok) else rollback(result.reason)

        if self._options.get(Atom.mode) is Atom.savepoint:
            raise NotPorted("`mode: :savepoint` outside a transaction")
        return atomically(body, self._options.get(Atom.timeout))

    def _with_associations(self, given: Term, write_row: Callable[[Term, Term], Term]) -> Term:
        """Writes the parents, the row and then the children. An error has the caller's changes."""

        def work() -> Term:
            users = self._writable_only(prepared(given), (3, 14, 2))
            changeset, parents, children = self._without_associations(users)
            result = Related(_write, changeset, self._options).write(parents)
            if isinstance(result, Error):
                return _with_failed_changes(users, result.reason)
            if not changeset[VALID]:
                return Error(users)
            changeset = self._with_parents(changeset, result.value, parents)
            if isinstance(result := write_row(changeset, users), Error):
                return result
            owner = updated(changeset, data=result.value)
            result = Related(_write, owner, self._options).write(children)
            return result if isinstance(result, Ok) else _with_failed_changes(users, result.reason)

        relations = [*self._schema.associations, *(one.name for one in self._schema.embeds)]
        return self._together(work, any(Atom(name) in given[Atom.changes] for name in relations))

    def _without_associations(self, changeset: Term) -> tuple[Term, Changed, Changed]:
        changes = dict(changeset[Atom.changes])
        associations = [
            (one, changes.pop(Atom(one.name)))
            for one in reversed(self._schema.associations.values())
            if Atom(one.name) in changes
        ]
        parents = [pair for pair in associations if pair[0].kind == "belongs_to"]
        children = [pair for pair in associations if pair[0].kind != "belongs_to"]
        return updated(changeset, changes=changes), parents, children

    def _with_parents(self, changeset: Term, data: Term, parents: Changed) -> Term:
        """Points the row at its new parents, and forgets those that it no longer points at."""
        given = changeset[Atom.changes]
        changes, written = dict(given), [association for association, _ in parents]
        for one in self._schema.associations.values():
            name, foreign_key = Atom(one.name), Atom(one.owner_key)
            if one in written:
                value = data[name] and data[name][Atom(one.related_key)]
                if not equal(given.get(foreign_key, value), value):
                    raise argument_error(
                        f"cannot change belongs_to association `{name}` because there is already a "
                        f"change setting its foreign key `{foreign_key}` to "
                        f"`{inspect(given[foreign_key])}`"
                    )
                changes[foreign_key] = value
            elif self._action is Atom.update and _is_outdated(one, data[name], given):
                data = changed(data, {name: self._schema.new()[name]})
        return updated(changeset, changes=changes, data=data)

    def _insert(self, changeset: Term, users: Term) -> Term:
        made = embedded(changeset, self._schema, Atom.insert)
        changes = self._stored(changeset[Atom.changes] | made)
        made |= generated(self._schema.autogenerate, changes)
        columns = fields = self._returned
        key = self._schema.fields.get(self._schema.autogenerate_id or "")
        if key and Atom(key.name) not in changeset[Atom.changes]:
            if key.type == "binary_id":
                made[Atom(key.name)] = uuids.generate()
            else:
                # As in Ecto, `fields` may now name the key twice, and so be out of step.
                columns, fields = [key, *(one for one in columns if one != key)], [key, *fields]
        values = self._dumped(changes | made)
        conflict = conflict_of(self._schema, self._source, self._options)
        row = {column: conflict.params.add(value) for column, value in values.items()}
        sql = f"INSERT INTO {self._table}{conflict.alias}{values_sql([row])}{conflict.clause}"
        statement = Statement(sql + self._returning(columns), conflict.params, self._source, [])
        return self._record(outcome(statement, users, self._options), changeset, made, fields)

    def _update(self, filters: dict[Term, Term], changeset: Term, users: Term) -> Term:
        made = embedded(changeset, self._schema, Atom.update)
        changes = self._stored(changeset[Atom.changes] | made)
        if changes or truthy(self._options.get(Atom.force)):
            made |= generated(self._schema.autoupdate, changes)
        params, values = Parameters(), self._dumped(changes | made)
        assignments = ", ".join(f"{quoted(one)} = {params.add(values[one])}" for one in values)
        where, shown = self._where(filters, params)
        result: Term = Ok([])
        if values:
            sql = f"UPDATE {self._table} SET {assignments}{where}{self._returning(self._returned)}"
            result = outcome(Statement(sql, params, self._source, shown), users, self._options)
        return self._record(result, changeset, made, self._returned)

    def _stored(self, changes: dict[Term, Term]) -> dict[Term, Term]:
        return {name: value for name, value in changes.items() if str(name) in self._writable}

    def _dumped(self, values: dict[Term, Term]) -> dict[Term, Term]:
        """By column."""
        fields = (needed_field(self._schema, name) for name in sorted(values, key=str))
        return {
            one.column: dumped(str(self._action), self._schema, one, values[Atom(one.name)])
            for one in fields
        }

    def _where(self, filters: dict[Term, Term], params: Parameters) -> tuple[str, list[Term]]:
        values = self._dumped(filters)
        if None in values.values():
            raise NotPorted("a changeset that filters by nil")
        tests = (f"{quoted(column)} = {params.add(value)}" for column, value in values.items())
        return f" WHERE {' AND '.join(tests)}", [(Atom(one), values[one]) for one in values]

    @staticmethod
    def _returning(fields: list[Field]) -> str:
        return returning([one.column for one in fields])

    def _record(
        self,
        result: Term,
        changeset: Term,
        made: dict[Term, Term],
        fields: list[Field],
        state: str = "loaded",
    ) -> Term:
        """The struct with its changes, what Ecto `made`, and what the database returned."""
        if isinstance(result, Error):
            return result
        data = changeset[Atom.data]
        values = {name: one for name, one in changeset[Atom.changes].items() if name in data} | made
        for field, value in zip(fields, result.value, strict=False):
            values[Atom(field.name)] = field_value(self._schema, field, value)
        return Ok(with_meta(changed(data, values), state=state, prefix=self._prefix))


def _with_failed_changes(changeset: Term, changes: dict[Term, Term]) -> Term:
    return Error(updated(changeset, changes=changeset[Atom.changes] | changes, valid=False))


def _is_outdated(association: Association, parent: Term, changes: dict[Term, Term]) -> bool:
    if association.kind != "belongs_to" or Atom(association.owner_key) not in changes:
        return False
    key, wanted = Atom(association.related_key), changes[Atom(association.owner_key)]
    if parent is None:
        return wanted is not None and ecto_version() >= (3, 14)
    return key in parent and not equal(parent[key], wanted) and ecto_version() >= (3, 11)
