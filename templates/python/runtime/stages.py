"""Workflows as servers take them: flat, with little but type, args, queue and retries kept."""

import functools
import itertools

from . import notes, steps, wire
from .client import in_batches
from .delivery import find, push
from .encoding import encode, moment
from .ids import derived_id
from .patience import patiently
from .policy import InvalidJob
from .server import Record, ServerError, server

_LARGEST_BODY = 1 << 20
# How often a step looks for its sender's word before it takes the sender for dead.
_MOST_LOOKS = 150


def create_chain(name: str, jobs: list[Record]) -> None:
    _create({"type": "chain", "name": name, "steps": [_step(job) for job in jobs]})


def create_batch(name: str, jobs: list[Record], callbacks: Record) -> None:
    triggers = {event: _trigger(job, {"job": job}) for event, job in callbacks.items()}
    _create_in_parts(name, [_step(job) for job in jobs], triggers)


def resume(then: Record, trigger: Record) -> None:
    """Does what a callback's trigger stands for. Doing it again changes nothing."""
    if "job" in then:
        job_id = derived_id(trigger["id"], then["job"], at=moment(trigger["created_at"]))
        push(then["job"] | {"id": job_id}, may_be_there=True)
    elif "part" in then:
        _end_part(then, trigger)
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
    whole = {"run": derived_id(jobs, triggers), "parts": len(parts), "triggers": triggers}
    for index, part in enumerate(parts):
        endings = {
            event: _trigger(part[0], whole | {"part": index, "failed": event == "on_failure"})
            for event in ("on_success", "on_failure")
        }
        callbacks = endings if len(parts) > 1 else triggers
        _create({"type": "batch", "name": name, "jobs": part, "callbacks": callbacks})


def _end_part(then: Record, trigger: Record) -> None:
    """Each part takes the first free place, so the one in the last place has seen all others."""
    own, failed = {"part": then["part"], "failed": then["failed"]}, False
    for place in range(then["parts"]):
        note = notes.settle([then["run"], "place", place], own)
        failed |= note["failed"]
        if note["part"] == own["part"] and place < then["parts"] - 1:
            return
    for event in ("on_complete", "on_failure" if failed else "on_success"):
        if event in then["triggers"]:
            resume(wire.attached(then["triggers"][event])["then"], trigger)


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
    """Starts a workflow once.

    It cannot be given an id or be looked for, and servers may store only a part. So each send has
    a token, and its jobs run only if the note under that token says that the send counts.
    """
    patiently(functools.partial(_send, workflow, derived_id(workflow)))


def _send(workflow: Record, name: str) -> None:
    for number in itertools.count():
        token = derived_id(name, number)
        if not find(token):
            break
        if _settle(token, counts=False):
            return
    marked = _marked(workflow, token)
    if (size := len(encode(marked))) > _LARGEST_BODY:
        raise InvalidJob(f"the workflow takes {size} bytes and servers accept 1 MiB; split it")
    try:
        server().create_workflow(marked)
    except ServerError as error:
        if not (error.may_have_landed and _settle(token, counts=False, note_id=token)):
            raise
    else:
        _settle(token, counts=True, note_id=token)


@functools.lru_cache(maxsize=1000)
def counts(token: str) -> bool:
    """Whether the jobs of that send are to run."""
    for _ in range(_MOST_LOOKS):
        if find(token):
            break
    return _settle(token, counts=True)


def _settle(token: str, counts: bool, note_id: str | None = None) -> bool:
    return bool(notes.settle([token, "send"], {"counts": counts}, note_id=note_id)["counts"])


def _marked(workflow: Record, token: str) -> Record:
    def marked(job: Record) -> Record:
        return job | {"args": [job["args"][0], {wire.OURS: wire.attached(job) | {"send": token}}]}

    if workflow["type"] == "chain":
        # A chain whose first step is cancelled goes no further.
        return workflow | {"steps": [marked(workflow["steps"][0]), *workflow["steps"][1:]]}
    callbacks = {event: marked(job) for event, job in workflow.get("callbacks", {}).items()}
    jobs = [marked(job) for job in workflow["jobs"]]
    return workflow | {"jobs": jobs} | ({"callbacks": callbacks} if callbacks else {})
