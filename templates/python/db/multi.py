"""Builds an Ecto.Multi. `steps` runs it."""

from collections.abc import Callable

from ..ex import map_set
from ..ex.errors import argument_error, failure, require
from ..ex.guards import is_function
from ..ex.inspection import inspect
from ..ex.values import Atom, Ok, Term, changed, new_struct, pair, struct_name
from ..runtime import oban
from .steps import CALL, MERGE, WRITE


def new() -> Term:
    return _multi([], map_set.new())


def run(multi: Term, name: Term, function: Term) -> Term:
    require(is_function(function, 2))
    return _added(multi, name, (CALL, function))


def put(multi: Term, name: Term, value: Term) -> Term:
    return _added(multi, name, (Atom.put, value))


def error(multi: Term, name: Term, reason: Term) -> Term:
    return _added(multi, name, pair(Atom.error, reason))


def merge(multi: Term, function: Term) -> Term:
    require(struct_name(multi) == "Ecto.Multi" and is_function(function, 1))
    return _multi([(Atom.merge, (MERGE, function)), *multi[Atom.operations]], multi[Atom.names])


def append(first: Term, second: Term) -> Term:
    require(struct_name(first) == struct_name(second) == "Ecto.Multi")
    names = first[Atom.names], second[Atom.names]
    if common := map_set.to_list(map_set.intersection(*names)):
        both = f"both declared operations: {inspect(common)}"
        raise argument_error(f"error when merging two Ecto.Multi structs: {both}")
    return _multi(second[Atom.operations] + first[Atom.operations], map_set.union(*names))


def prepend(second: Term, first: Term) -> Term:
    return append(first, second)


def write(multi: Term, name: Term, action: Atom, subject: Term, perform: Term) -> Term:
    """`insert`, `update`, `delete` or `insert_or_update`, which `perform` does to a changeset."""
    if is_function(subject, 1):
        return run(multi, name, lambda _repo, changes: perform(subject(changes)))
    if struct_name(subject) != "Ecto.Changeset":
        require(action in (Atom.insert, Atom.delete) and struct_name(subject))
        return run(multi, name, lambda _repo, _changes: perform(subject))
    if action is Atom.insert_or_update:
        is_loaded = subject[Atom.data][Atom("__meta__")][Atom.state] is Atom.loaded
        action = Atom.update if is_loaded else Atom.insert
    if subject[Atom.action] not in (None, action):
        already = f"an action already set to {inspect(subject[Atom.action])}"
        raise argument_error(f"you provided a changeset with {already} when trying to {action} it")
    return _added(multi, name, (WRITE, changed(subject, {Atom.action: action}), perform))


def insert_job(*arguments: Term) -> Term:
    """`Oban.insert` on a Multi."""
    return _of_jobs(arguments, oban.insert)


def insert_all_jobs(*arguments: Term) -> Term:
    """`Oban.insert_all` on a Multi."""
    return _of_jobs(arguments, lambda *given: Ok(oban.insert_all(*given)))


def _of_jobs(arguments: tuple[Term, ...], insert: Callable[..., Term]) -> Term:
    start = 0 if struct_name(arguments[0]) == "Ecto.Multi" else 1
    instance, (multi, name, jobs, *options) = arguments[:start], arguments[start:]

    def step(_repo: Term, changes: Term) -> Term:
        return insert(*instance, jobs(changes) if is_function(jobs, 1) else jobs, *options)

    return run(multi, name, step)


def _added(multi: Term, name: Term, step: Term) -> Term:
    require(struct_name(multi) == "Ecto.Multi")
    if map_set.member(multi[Atom.names], name):
        message = f"{inspect(name)} is already a member of the Ecto.Multi"
        raise failure("RuntimeError", message=message)
    return _multi([pair(name, step), *multi[Atom.operations]], map_set.put(multi[Atom.names], name))


def _multi(steps: list[Term], names: Term) -> Term:
    """The latest step is first."""
    return new_struct("Ecto.Multi", operations=steps, names=names)
