"""Oban Pro's Workflow and Batch for translated code. They take and return Elixir values."""

from dataclasses import replace
from typing import Any

from .. import ex
from ..ex import Atom
from . import oban, scope, steps
from .options import keyword, merge
from .policy import Policy
from .workflow import Batch, Workflow

_IGNORE = ("ignore_cancelled", "ignore_discarded", "ignore_deleted")
# Older versions spell each callback option on its own.
_OLD_CALLBACK_OPTIONS = {
    f"batch_callback_{name}": name for name in ("args", "meta", "priority", "queue", "worker")
}
_BATCH_OPTIONS = ("batch_id", "callback_opts", "callback_worker", *_OLD_CALLBACK_OPTIONS)


def workflow_new(options: Any = ()) -> Any:
    given = _only(options, "workflow_id", "workflow_name", *_IGNORE)
    workflow = Workflow(ex.text(given.get("workflow_name")), ignore=_ignored(given, ()))
    if "workflow_id" in given:
        workflow = replace(workflow, id=ex.text(given["workflow_id"]))
    return _struct(workflow)


def workflow_add(workflow: Any, name: Any, changeset: Any, options: Any = ()) -> Any:
    given = _only(options, "deps", *_IGNORE)
    deps = given.get("deps") or []
    built: Workflow = ex.field(workflow, "data")
    added = built.add(
        ex.text(name),
        oban.job_of(changeset),
        deps=[ex.text(dep) for dep in (deps if isinstance(deps, list) else [deps])],
        ignore=_ignored(given, built.ignore),
    )
    return _struct(added)


def workflow_recorded(_job: Any, name: Any) -> Any:
    """What an earlier step of the running job's workflow recorded, or nil."""
    running = scope.current.get()
    return running and steps.recorded(running.job.record, ex.text(name))


def batch_new(changesets: Any, options: Any = ()) -> Any:
    given = _only(options, *_BATCH_OPTIONS)
    jobs = [oban.job_of(changeset) for changeset in ex.iterate(changesets)]
    settings = keyword(given.get("callback_opts", []))
    settings |= {new: given[old] for old, new in _OLD_CALLBACK_OPTIONS.items() if old in given}
    worker = given.get("callback_worker", settings.pop("worker", None))
    batch = Batch(jobs)
    if jobs:
        policy = merge(jobs[0], {"worker": worker}).policy if worker else jobs[0].policy
        batch = replace(batch, callback=merge(policy.new(settings.get("args")), settings))
    elif settings or worker:
        raise ex.NotPorted("callback options for a batch that starts empty")
    if "batch_id" in given:
        batch = replace(batch, id=ex.text(given["batch_id"]))
    return _struct(batch)


def batch_add(batch: Any, changesets: Any) -> Any:
    built: Batch = ex.field(batch, "data")
    single = ex.is_struct(changesets, ex.module("Ecto.Changeset"))
    added = map(oban.job_of, [changesets] if single else ex.iterate(changesets))
    return _struct(replace(built, jobs=[*built.jobs, *added]))


def new_batch(policy: Policy, items: Any, options: Any = ()) -> Any:
    """`Worker.new_batch/2`, whose items are changesets or args."""
    for_jobs = [option for option in options if str(option[0]) not in _BATCH_OPTIONS]
    for_batch = [option for option in options if str(option[0]) in _BATCH_OPTIONS]
    changesets = [
        item
        if ex.is_struct(item, ex.module("Ecto.Changeset"))
        else oban.new(policy, item, for_jobs)
        for item in ex.iterate(items)
    ]
    own = [(Atom.batch_callback_worker, policy.worker)] if changesets else []
    return batch_new(changesets, own + for_batch)


def _struct(graph: Workflow | Batch) -> Any:
    return ex.Struct(f"Oban.Pro.{type(graph).__name__}", {Atom.id: graph.id, Atom.data: graph})


def _only(options: Any, *known: str) -> dict[str, Any]:
    given = keyword(list(options))
    for name in given:
        if name not in known:
            raise ex.NotPorted(f"the Oban Pro option :{name}")
    return given


def _ignored(options: dict[str, Any], inherited: tuple[str, ...]) -> tuple[str, ...]:
    states = ("cancelled", "discarded")
    return tuple(s for s in states if ex.truthy(options.get(f"ignore_{s}", s in inherited)))
