"""The plan's tables as the bridge's `Policies` module."""

from oban2ojs import resources
from oban2ojs.emit.elixir.literals import Fields, Value, literal
from oban2ojs.model.oban import Application, Worker
from oban2ojs.model.plan import Backoff, InstancePlan, JobType, Plan, Uniqueness
from oban2ojs.model.source import Unknown


def render(app: Application, plan: Plan, bridge: str) -> str:
    tables = plan.tables
    workers = {worker.module: worker for worker in app.workers}
    return resources.render(
        "elixir/ojs/policies.ex.j2",
        bridge=bridge,
        project=literal(plan.name),
        priorities=f"[{', '.join(map(literal, tables.priorities))}]",
        prune_after=literal(tables.prune_after),
        bulk_unique=literal(tables.bulk_unique),
        workers=literal([_policy(job, workers[module]) for module, job in plan.jobs.items()], 2),
        instances=literal([_instance(instance) for instance in tables.instances], 4),
        queues=literal([queue.name for queue in plan.queues], 4),
        queue_names=literal(tables.queue_names, 4),
        backoffs=literal([_backoff(backoff) for backoff in tables.backoffs], 4),
    )


def _policy(job: JobType, worker: Worker) -> Fields:
    return Fields(
        worker=job.module,
        type=job.type,
        queue=None if isinstance(job.options.queue, Unknown) else job.options.queue,
        backoff=_backoff(job.backoff) if job.backoff else None,
        timeout_ms=job.timeout_ms or 0,
        unique=_rule(job.options.unique),
        blocked=_blocked(worker),
    )


def _instance(instance: InstancePlan) -> Fields:
    return Fields(name=instance.name, table=instance.table, queues=instance.queues)


def _rule(unique: Uniqueness | Unknown | None) -> Value:
    if not isinstance(unique, Uniqueness):
        return None
    return {
        "fields": list(unique.fields),
        "from_schedule": unique.from_schedule,
        "keys": list(unique.keys),
        "period": unique.period,
        "states": list(unique.states),
    }


def _backoff(backoff: Backoff) -> tuple[int, float, int]:
    return backoff.initial, float(backoff.coefficient), backoff.longest


def _blocked(worker: Worker) -> str | None:
    """Options that the source leaves open block nothing here, since a row has them all."""
    if worker.encrypted:
        return "its args are encrypted, and OJS would hold them in clear"
    if worker.is_grouped:
        return f"{worker.uses} decides which of its jobs run when"
    return None
