"""Workflows as servers take them: flat, with little but type, args, queue and retries kept."""

from functools import partial

from . import scope, steps, wire
from .client import in_batches
from .encoding import encode
from .policy import InvalidJob
from .server import Record, server


def create_chain(name: str, jobs: list[Record]) -> None:
    _create({"type": "chain", "name": name, "steps": [_step(job) for job in jobs]})


def create_batch(name: str, jobs: list[Record], callbacks: Record) -> None:
    triggers = {moment: _trigger(job, {"job": job}) for moment, job in callbacks.items()}
    _create({"type": "batch", "name": name, "jobs": [*map(_step, jobs)], "callbacks": triggers})


def resume(then: Record) -> None:
    """Does what a callback's trigger stands for."""
    if "job" in then:
        scope.patiently(partial(server().push, then["job"]))
    else:
        advance(then)


def advance(plan: Record) -> None:
    """Starts the next stage, whose end triggers this again with the stages that are left."""
    ended = dict(plan["ended"])

    def may_run(step: Record) -> bool:
        for dep in step["deps"]:
            if dep not in ended:
                ended[dep] = steps.state_of(plan["run"], dep)
        return all(ended[dep] in ("completed", *step["ignore"]) for dep in step["deps"])

    for index, stage in enumerate(plan["stages"]):
        ended |= {step["name"]: "cancelled" for step in stage if not may_run(step)}
        jobs = [_step(step["job"]) for step in stage if step["name"] not in ended]
        later = plan["stages"][index + 1 :]
        if not later:
            for group in in_batches(jobs):
                _create({"type": "group", "name": plan["name"], "jobs": group})
        elif jobs:
            trigger = _trigger(jobs[0], plan | {"stages": later, "ended": ended})
            callbacks = {"on_complete": trigger}
            _create({"type": "batch", "name": plan["name"], "jobs": jobs, "callbacks": callbacks})
            return


def _step(job: Record) -> Record:
    options = job["options"]
    dropped = {"meta": job["meta"], "priority": options["priority"]}
    if "tags" in options:
        dropped["tags"] = options["tags"]
    if "delay_until" in options:
        dropped["scheduled_at"] = options["delay_until"]
    args = [job["args"][0], {wire.OURS: {"job": dropped}}]
    return {"type": job["type"], "args": args, "options": options}


def _trigger(job: Record, then: Record) -> Record:
    args = [{}, {wire.OURS: {"then": then}}]
    return {"type": job["type"], "args": args, "options": {"queue": job["options"]["queue"]}}


def _create(workflow: Record) -> None:
    if (size := len(encode(workflow))) > wire.LARGEST_REQUEST + 40_000:
        raise InvalidJob(f"the workflow takes {size} bytes and servers accept 1 MiB; split it")
    scope.send(partial(server().create_workflow, workflow))
