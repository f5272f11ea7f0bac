"""Oban's functions for translated code. They take and return Elixir values."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from .. import ex
from ..ex import Atom
from ..ex.gate import current_run
from . import client
from .instances import name_of
from .job import Job
from .options import as_given, keyword, merged
from .policy import NewJob, Policy, Tables

_VALID = Atom("valid?")


def new(policy: Policy, args: Any, options: Any = (), /, **named: Any) -> Any:
    """`Worker.new/2`: an %Ecto.Changeset{} whose `data` is the job to insert."""
    if named:
        options = ex.keywords(**ex.elixir_times(named))
    if not ex.is_map(args) or not (options == () or ex.is_list(options)):
        raise ex.function_clause_error(f"{policy.worker or 'Oban.Job'}.new/2")
    job, errors = merged(policy.new(args), keyword(list(options)))
    fields = {
        _VALID: not errors,
        Atom.errors: [ex.pair(Atom(name), (message, [])) for name, message in errors],
        Atom.changes: {Atom.args: args, Atom.worker: job.policy.worker},
        Atom.data: job,
        # Elixir makes a changeset of its own from these, if it is given this one.
        Atom("__given__"): [policy.worker or "Oban.Job", args, list(options)],
    }
    return ex.Struct("Ecto.Changeset", fields)


def insert(*arguments: Any) -> Any:
    changeset, _ = _subject(arguments)
    if ask := _in_elixir("insert", not _is_changeset(changeset)):
        return ask(arguments)
    if _is_changeset(changeset) and not changeset[_VALID]:
        return ex.Error(changeset)
    return ex.Ok(insert_or_raise(*arguments))


def insert_or_raise(*arguments: Any) -> Any:
    changeset, place = _subject(arguments)
    if ask := _in_elixir("insert!", not _is_changeset(changeset)):
        return ask(arguments)
    new_job = place(job_of(changeset))
    job = client.insert(new_job)
    if job.conflict or job.instance.is_pro:
        return job.struct()
    # Oban does not read a new job back, so it has what the changeset gave it and no more.
    fields = {"args": new_job.args, "meta": new_job.meta, "inserted_at": None} | as_given(new_job)
    if new_job.at is None and new_job.delay is None:
        fields["scheduled_at"] = None
    if not (job.priority or new_job.spells_priority or _defaults_priority(new_job.policy.tables)):
        fields["priority"] = None
    return job.struct(**fields)


def _defaults_priority(tables: Tables) -> bool:
    """Whether Oban.Job's schema has a default priority, where others leave it to the database."""
    return not tables.since(2, 15, 1) or (tables.since(2, 17, 4) and not tables.since(2, 17, 6))


def insert_all(*arguments: Any) -> Any:
    subject, place = _subject(arguments)
    if isinstance(group := ex.lookup(subject, Atom.data), client.Group):
        if ask := _in_elixir("insert_all", is_elixirs=False):
            return ask(arguments)
        return [job.struct() for job in group.placed(place).insert()]
    listed = subject[Atom.changesets] if ex.has_key(subject, Atom.changesets) else subject
    changesets = list(ex.iterate(listed))
    if ask := _in_elixir("insert_all", not all(map(_is_changeset, changesets))):
        return ask([changesets if one is subject else one for one in arguments])
    jobs = client.insert_all(place(job_of(one)) for one in changesets)
    return [job.struct() for job in jobs]


def cancel_job(*arguments: Any) -> Any:
    job = arguments[-1]
    job_id = Job.cast(job).id if isinstance(job, Job | dict) else job
    if ex.is_integer(job_id) and (ask := _in_elixir("cancel_job", is_elixirs=True)):
        return ask([*arguments[:-1], job_id])
    if ex.is_integer(job_id):
        raise ex.NotPorted(f"cancelling job {job_id}, whose id is Oban's and not an OJS id")
    if job_id is None and job is not None:
        return Atom.ok
    if not isinstance(job_id, str):
        raise ex.function_clause_error("Oban.cancel_job/2")
    client.cancel_job(job_id)
    return Atom.ok


def _in_elixir(function: str, is_elixirs: bool) -> Callable[[Sequence[Any]], Any] | None:
    """Oban itself takes what Elixir has made, and all that may be part of its transaction."""
    elixir = current_run().elixir
    if not elixir or not (is_elixirs or elixir.is_in_callback()):
        return None
    if current_run().connection:
        raise ex.NotPorted(f"Oban.{function} in Elixir, inside a transaction that is held here")
    return lambda given: elixir.call(f"Oban.{function}/{len(given)}", given, is_effect=True)


def job_of(changeset: Any) -> NewJob:
    """The job in a changeset. Raises if it is invalid."""
    if not _is_changeset(changeset):
        raise ex.NotPorted("inserting something other than what Worker.new returned")
    if not changeset[_VALID]:
        problems = ex.inspect(changeset[Atom.errors])
        message = f"could not perform insert because changeset is invalid: {problems}"
        raise ex.error(ex.module("Ecto.InvalidChangesetError"), message)
    job: NewJob = changeset[Atom.data]
    return job


def _is_changeset(value: Any) -> bool:
    return isinstance(ex.lookup(value, Atom.data), NewJob)


def _subject(arguments: tuple[Any, ...]) -> tuple[Any, Callable[[NewJob], NewJob]]:
    """What is inserted, and a function that gives a job the call's instance and `prefix:`."""
    is_named = len(arguments) > 1 and isinstance(arguments[0], Atom | tuple | str)
    subject, *options = arguments[1:] if is_named else arguments
    instance = name_of(arguments[0]) if is_named else None
    prefix = keyword(options[0]).get("prefix") if options and ex.is_keyword(options[0]) else None
    return subject, partial(replace, instance=instance, prefix=ex.text(prefix) if prefix else None)
