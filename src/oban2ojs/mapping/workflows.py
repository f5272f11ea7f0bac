"""Pro workflows and batches to the OJS shape that keeps their order."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from oban2ojs.mapping.requests import Requests
from oban2ojs.model.findings import Note
from oban2ojs.model.oban import Application, Workflow, WorkflowStep
from oban2ojs.model.plan import Shape, Step, WorkflowPlan

_CALLBACK_DIFFERENCES = {
    "discarded": "runs when the batch ends, not at the first discard, and after a cancel too",
    "cancelled": "ran at the first cancelled job; OJS has no such callback, so it never runs",
    "retryable": "ran at the first failed attempt; OJS has no such callback, so it never runs",
    "attempted": "ran once every job had been tried; OJS has no such callback, so it never runs",
}


class _UnsoundGraph(ValueError):
    pass


def plan_workflow(workflow: Workflow, requests: Requests) -> tuple[WorkflowPlan, list[Note]]:
    place = (workflow.span, workflow.module, workflow.function)
    if workflow.kind == "batch":
        return WorkflowPlan(*place, "batch", (), True, workflow.callback_worker), []
    if workflow.steps is None:
        return WorkflowPlan(*place, "dynamic"), []
    try:
        stages = _stages(workflow.steps)
    except _UnsoundGraph as error:
        return WorkflowPlan(*place, "dynamic"), [
            Note("invalid_workflow", workflow.span, str(error))
        ]
    steps = tuple(Step(step.name, requests.of(step.job), step.deps) for step in workflow.steps)
    return WorkflowPlan(*place, _shape(stages, {step.name: step.deps for step in steps}), steps), []


def workflow_differences(app: Application, plans: Sequence[WorkflowPlan]) -> Iterator[Note]:
    workers = {worker.module: worker for worker in app.workers}
    for workflow, plan in zip(app.workflows, plans, strict=True):
        callback_worker = workers.get(workflow.callback_worker or "")
        has_callbacks = bool(callback_worker and callback_worker.batch_callbacks)
        # A batch without callbacks is a plain bulk insert.
        if plan.is_batch and not has_callbacks:
            continue
        options = [step.job.options for step in workflow.steps or ()]
        options = options or [workers[m].options for m in workflow.workers if m in workers]
        lost = ["priority", *(["uniqueness"] if any(one.unique for one in options) else [])]
        message = f"The jobs of this {workflow.kind} lose their {' and '.join(lost)}"
        if plan.shape in ("staged", "dynamic"):
            message += "; a graph that runs in stages waits for each whole stage"
        message += "; on the Redis and PostgreSQL servers, a database failure can stall it"
        yield Note("workflow_difference", workflow.span, message)
        if plan.shape not in ("chain", "group"):
            message = (
                f"On the PostgreSQL server, this {workflow.kind} can stall after parallel jobs"
            )
            yield Note("postgres_callback", workflow.span, message)
    for worker in app.workers:
        for callback in worker.batch_callbacks:
            if difference := _CALLBACK_DIFFERENCES.get(callback.partition("_")[2]):
                message = f"`{callback}` of {worker.module} {difference}"
                yield Note("batch_callback", worker.use_span, message, worker.module)


def _stages(steps: Sequence[WorkflowStep]) -> list[tuple[str, ...]]:
    names = Counter(step.name for step in steps)
    for step in steps:
        if names[step.name] > 1:
            raise _UnsoundGraph(f"Two steps are named `{step.name}`")
        for dependency in step.deps:
            if dependency not in names:
                raise _UnsoundGraph(
                    f"Step `{step.name}` depends on `{dependency}`, which is no step"
                )
    sorter = TopologicalSorter({step.name: step.deps for step in steps})
    try:
        sorter.prepare()
    except CycleError as error:
        raise _UnsoundGraph(f"Steps wait for each other: {' -> '.join(error.args[1])}") from error
    stages = []
    while stage := sorter.get_ready():
        stages.append(stage)
        sorter.done(*stage)
    return stages


def _shape(stages: Sequence[tuple[str, ...]], deps: Mapping[str, tuple[str, ...]]) -> Shape:
    if len(stages) <= 1:
        return "group"
    if all(len(stage) == 1 for stage in stages):
        return "chain"
    first, *later = stages
    if len(later) == 1 and len(later[0]) == 1 and set(deps[later[0][0]]) == set(first):
        return "batch"
    return "staged"
