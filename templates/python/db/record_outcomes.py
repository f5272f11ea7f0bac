"""Runs the statement that writes one record, and turns its failures into Ecto's."""

from typing import NamedTuple

from ..ex import regex
from ..ex.errors import Raised, failure
from ..ex.guards import truthy
from ..ex.inspection import inspect
from ..ex.values import Atom, Error, Ok, Term
from .changesets import with_errors
from .faults import condition_of
from .record_sql import Options, Parameters, run

_CONSTRAINTS = {
    Atom.unique_violation: Atom.unique,
    Atom.foreign_key_violation: Atom.foreign_key,
    Atom.restrict_violation: Atom.foreign_key,
    Atom.exclusion_violation: Atom.exclusion,
    Atom.check_violation: Atom.check,
}


class Statement(NamedTuple):
    sql: str
    params: Parameters
    source: str
    filters: list[Term]


def outcome(statement: Statement, changeset: Term, options: Options) -> Term:
    """`{:ok, the values that it returned}` or `{:error, changeset}`."""
    action = changeset[Atom.action]
    try:
        result = run(statement.sql, statement.params, options)
    except Raised as error:
        kind = _CONSTRAINTS.get(condition_of(error))
        if not kind or Atom.constraint not in error.value[Atom.postgres]:
            raise
        return Error(_violated(changeset, kind, error.value[Atom.postgres][Atom.constraint]))
    if result.count > 1:
        message = (
            f"expected {action} on {statement.source} to return at most one entry "
            f"but got {result.count} entries, for {inspect(statement.filters)}"
        )
        raise failure("Ecto.MultiplePrimaryKeyError", message=message)
    if result.count == 1:
        return Ok(result.rows[0] if result.rows else [])
    is_skipped = action is Atom.insert and options.get(Atom.on_conflict) is Atom.nothing
    if is_skipped or truthy(options.get(Atom.allow_stale)):
        return Ok([])
    if isinstance(field := options.get(Atom.stale_error_field), Atom):
        message = options.get(Atom.stale_error_message, "is stale")
        return Error(with_errors(changeset, [(field, (message, [(Atom.stale, True)]))]))
    message = f"attempted to {action} a stale struct:\n\n{inspect(changeset[Atom.data])}\n"
    raise failure("Ecto.StaleEntryError", message=message, changeset=changeset)


def _violated(changeset: Term, kind: Atom, name: str) -> Term:
    for declared in changeset[Atom.constraints]:
        if declared[Atom.type] is kind and _is_named(declared, name):
            details = [(Atom.constraint, declared[Atom.error_type]), (Atom.constraint_name, name)]
            return with_errors(
                changeset, [(declared[Atom.field], (declared[Atom.error_message], details))]
            )
    message = (
        f"constraint error when attempting to {changeset[Atom.action]} struct:\n\n"
        f"    * {inspect(name)} ({kind}_constraint)\n"
    )
    raise failure("Ecto.ConstraintError", message=message, type=kind, constraint=name)


def _is_named(declared: Term, name: str) -> bool:
    wanted = declared[Atom.constraint]
    if not isinstance(wanted, str):
        return regex.match(wanted, name)
    if declared[Atom.match] is Atom.suffix:
        return name.endswith(wanted)
    return name.startswith(wanted) if declared[Atom.match] is Atom.prefix else name == wanted
