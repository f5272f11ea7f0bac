"""Pro workflows and batches to the OJS shape that keeps their order."""

from collections import Counter
from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from oban2ojs.mapping.requests import Requests
from oban2ojs.model.findings import Note
from oban2ojs.model.oban import Workflow, WorkflowStep
from oban2ojs.model.plan import Shape, Step, WorkflowPlan


class _UnsoundGraph(ValueError):
    pass


def plan_workflow(workflow: Workflow, requests: Requests) -> tuple[WorkflowPlan, list[Note]]:
    place = (workflow.span, workflow.module, workflow.function)
    if workflow.kind == "batch":
        return WorkflowPlan(*place, "batch"), []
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


def _stages(steps: Sequence[WorkflowStep]) -> list[tuple[str, ...]]:
    names = Counter(step.name for step in steps)
    for step in steps:
        if names[step.name] > 1:
            raise _UnsoundGraph(f"two steps are named `{step.name}`")
        for dependency in step.deps:
            if dependency not in names:
                raise _UnsoundGraph(
                    f"step `{step.name}` depends on `{dependency}`, which is no step"
                )
    sorter = TopologicalSorter({step.name: step.deps for step in steps})
    try:
        sorter.prepare()
    except CycleError as error:
        raise _UnsoundGraph(f"steps wait for each other: {' -> '.join(error.args[1])}") from error
    stages = []
    while stage := sorter.get_ready():
        stages.append(stage)
        sorter.done(*stage)
    return stages


def _shape(stages: Sequence[tuple[str, ...]], deps: Mapping[str, tuple[str, ...]]) -> Shape:
    if all(len(stage) == 1 for stage in stages):
        return "chain"
    if len(stages) == 1:
        return "group"
    first, *later = stages
    if len(later) == 1 and len(later[0]) == 1 and set(deps[later[0][0]]) == set(first):
        return "batch"
    return "staged"
