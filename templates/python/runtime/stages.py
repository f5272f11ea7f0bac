"""Workflows as servers take them: flat, with little but type, args, queue and retries kept."""

import uuid
from functools import partial

from . import notes, scope, steps, wire
from .client import in_batches
from .encoding import encode
from .policy import InvalidJob
from .server import Record, server

_LARGEST_BODY = 1 << 20


def create_chain(name: str, jobs: list[Record]) -> None:
    _create({"type": "chain", "name": name, "steps": [_step(job) for job in jobs]})


def create_batch(name: str, jobs: list[Record], callbacks: Record) -> None:
    triggers = {moment: _trigger(job, {"job": job}) for moment, job in callbacks.items()}
    _create_in_parts(name, [_step(job) for job in jobs], triggers)


def resume(then: Record) -> None:
    """Does what a callback's trigger stands for."""
    if "job" in then:
        scope.patiently(partial(server().push, then["job"]))
    elif "part" in then:
        _end_part(then)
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
            _create_in_parts(plan["name"], jobs, {"on_complete": trigger})
            return


def _create_in_parts(name: str, jobs: list[Record], triggers: Record) -> None:
    """A batch that is too large for one request becomes several. The last to end calls back."""
    reserved = 2 * len(encode(triggers))
    if reserved > wire.LARGEST_REQUEST:
        raise InvalidJob("the workflow's later steps take more than 500 kB; split it")
    parts = list(in_batches(jobs, reserved))
    whole = {"run": str(uuid.uuid4()), "parts": len(parts), "triggers": triggers}
    for index, part in enumerate(parts):
        endings = {
            moment: _trigger(part[0], whole | {"part": index, "failed": moment == "on_failure"})
            for moment in ("on_success", "on_failure")
        }
        callbacks = endings if len(parts) > 1 else triggers
        _create({"type": "batch", "name": name, "jobs": part, "callbacks": callbacks})


def _end_part(then: Record) -> None:
    """Each part takes the first free place, so the one in the last place has seen all others."""
    own, failed = {"part": then["part"], "failed": then["failed"]}, False
    for place in range(then["parts"]):
        note = notes.settle([then["run"], "place", place], own)
        failed |= note["failed"]
        if note["part"] == own["part"] and place < then["parts"] - 1:
            return
    for moment in ("on_complete", "on_failure" if failed else "on_success"):
        if moment in then["triggers"]:
            resume(wire.attached(then["triggers"][moment])["then"])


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
    if (size := len(encode(workflow))) > _LARGEST_BODY:
        raise InvalidJob(f"the workflow takes {size} bytes and servers accept 1 MiB; split it")
    scope.send(partial(server().create_workflow, workflow))
