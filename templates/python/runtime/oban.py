"""Oban's functions for translated code. They take and return Elixir values."""

from dataclasses import replace
from typing import Any

from .. import ex
from ..ex import Atom
from . import client
from .job import Job
from .options import keyword, merged
from .policy import NewJob, Policy
from .workflow import Batch, Workflow

_VALID = Atom("valid?")


def new(policy: Policy, args: Any, options: Any = ()) -> Any:
    """`Worker.new/2`: an %Ecto.Changeset{} whose `data` is the job to insert."""
    if not ex.is_map(args) or not (options == () or ex.is_list(options)):
        raise ex.function_clause_error(f"{policy.worker or 'Oban.Job'}.new/2")
    job, errors = merged(policy.new(args), keyword(list(options)))
    fields = {
        _VALID: not errors,
        Atom.errors: [ex.pair(Atom(name), (message, [])) for name, message in errors],
        Atom.changes: {Atom.args: args, Atom.worker: job.policy.worker},
        Atom.data: job,
    }
    return ex.Struct("Ecto.Changeset", fields)


def insert(*arguments: Any) -> Any:
    changeset = _subject(arguments)
    if _is_changeset(changeset) and not changeset[_VALID]:
        return ex.Error(changeset)
    return ex.Ok(insert_or_raise(changeset))


def insert_or_raise(*arguments: Any) -> Any:
    new_job = job_of(_subject(arguments))
    job = client.insert(new_job)
    # Oban returns a new job with its args as they were given, not as JSON.
    return (job if job.conflict else replace(job, args=new_job.args)).struct()


def insert_all(*arguments: Any) -> Any:
    subject = _subject(arguments)
    if isinstance(graph := ex.lookup(subject, Atom.data), Workflow | Batch):
        return [job.struct() for job in graph.insert()]
    if ex.has_key(subject, Atom.changesets):
        subject = subject[Atom.changesets]
    return [job.struct() for job in client.insert_all(map(job_of, ex.iterate(subject)))]


def cancel_job(*arguments: Any) -> Any:
    job = arguments[-1]
    job_id = Job.cast(job).id if isinstance(job, Job | dict) else job
    if ex.is_integer(job_id):
        raise ex.NotPorted(f"cancelling job {job_id}, whose id is Oban's and not an OJS id")
    if job_id is None and job is not None:
        return Atom.ok
    if not isinstance(job_id, str):
        raise ex.function_clause_error("Oban.cancel_job/2")
    client.cancel_job(job_id)
    return Atom.ok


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


def _subject(arguments: tuple[Any, ...]) -> Any:
    """Skips the name of an Oban instance. Trailing options are for Oban's database."""
    return arguments[1] if len(arguments) > 1 and isinstance(arguments[0], Atom) else arguments[0]
