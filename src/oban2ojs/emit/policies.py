"""What both targets write around the handlers: policies, schedules and the workflow runtime."""

from collections.abc import Iterator
from dataclasses import asdict

from oban2ojs import ir
from oban2ojs.ir import WorkerBody
from oban2ojs.ir.facts import walk
from oban2ojs.model.plan import InstancePlan, JobType, Plan, Schedule, Uniqueness
from oban2ojs.model.source import Unknown
from oban2ojs.survey import Survey


def policy_fields(job: JobType, body: WorkerBody) -> Iterator[tuple[str, object]]:
    """Leaves out what is empty, and what is unknown: that blocks the policy instead."""
    options = job.options
    fields = {
        "worker": job.module,
        "type": job.type,
        "queue": options.queue,
        "priority": options.priority,
        "max_attempts": options.max_attempts,
        "tags": options.tags,
        "unique": options.unique,
        "replace": options.replace,
        "backoff": job.backoff,
        "timeout_ms": job.timeout_ms,
        "recorded": job.recorded,
        "store_result": job.store_result,
        "spells_priority": job.spells_priority,
        "callbacks": tuple(callback_functions(body)),
        "blocked": job.blocked,
    }
    for name, value in fields.items():
        if (value or name == "priority") and not isinstance(value, Unknown):
            yield name, value


def unique_fields(unique: Uniqueness) -> Iterator[tuple[str, object]]:
    yield "period", unique.period
    for name in ("fields", "keys", "states", "from_schedule", "shorthand"):
        if value := getattr(unique, name):
            yield name, value


def instance_fields(instance: InstancePlan) -> dict[str, object]:
    return {name: value for name, value in asdict(instance).items() if value}


def callback_functions(body: WorkerBody) -> dict[str, str]:
    """A batch worker's callbacks by event. Older Pro versions call them `handle_*`."""
    return {function.ref.name.partition("_")[2]: function.identifier for function in body.callbacks}


def registered(plan: Plan) -> list[Schedule]:
    return [schedule for schedule in plan.schedules if schedule.active and not schedule.held]


def uses_workflows(survey: Survey) -> bool:
    """Whether the application starts one of Pro's workflows or batches, or takes part in one."""
    if survey.plan.workflows or any(body.callbacks for body in survey.program.workers.values()):
        return True
    functions = (one for module in survey.program.modules.values() for one in module.functions)
    return any(
        (isinstance(node, ir.NewJob) and node.batch)
        or (isinstance(node, ir.LibraryCall) and node.target.module.startswith("Oban.Pro."))
        for function in functions
        for node in walk(function.body)
    )
