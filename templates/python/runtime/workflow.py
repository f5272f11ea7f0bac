"""Graphs of jobs, sent in the simplest shape that honours every dependency."""

import uuid
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter

from . import stages, wire
from .client import Group, insert_all, withheld
from .job import Job, unsent
from .policy import InvalidJob, NewJob
from .server import Record

# Pro's callbacks that OJS has a moment for.
_CALLBACKS = {"completed": "on_success", "exhausted": "on_complete", "discarded": "on_failure"}


def _new_id() -> str:
    return str(uuid.uuid4())


@dataclass(frozen=True)
class Step:
    name: str
    job: NewJob
    deps: tuple[str, ...]
    ignore: tuple[str, ...]  # "cancelled", "discarded": a dependency that ends so does not stop it


@dataclass(frozen=True)
class Workflow(Group):
    name: str = ""
    id: str = field(default_factory=_new_id)
    ignore: tuple[str, ...] = ()  # for the steps that do not say
    steps: tuple[Step, ...] = ()

    def add(
        self, name: str, job: NewJob, deps: Iterable[str] = (), ignore: Iterable[str] | None = None
    ) -> "Workflow":
        """Returns the workflow with one more step, which runs once its `deps` have completed."""
        ignored = self.ignore if ignore is None else tuple(ignore)
        return replace(self, steps=(*self.steps, Step(name, job, tuple(deps), ignored)))

    def placed(self, place: Callable[[NewJob], NewJob]) -> "Workflow":
        return replace(self, steps=tuple(replace(one, job=place(one.job)) for one in self.steps))

    def insert(self) -> list[Job]:
        """Starts the workflow. Steps get their ids only as they are reached, so these have none."""
        layers = self._layers()
        shape = _shape(layers)
        # The caller may use an id twice; what steps share must be this run's alone.
        run = _new_id()
        jobs = self._jobs(layers, shape, run)
        if not_sent := withheld(list(jobs.values())):
            return not_sent
        bodies = [[wire.body(jobs[step.name]) for step in layer] for layer in layers]
        if shape == "chain":
            stages.create_chain(self.name, [body for (body,) in bodies])
        elif shape == "batch":
            stages.create_batch(self.name, bodies[0], {"on_success": bodies[1][0]})
        else:
            planned = [
                [
                    {"name": step.name, "deps": [*step.deps], "ignore": [*step.ignore], "job": body}
                    for step, body in zip(layer, layer_bodies, strict=True)
                ]
                for layer, layer_bodies in zip(layers, bodies, strict=True)
            ]
            stages.advance({"name": self.name, "run": run, "stages": planned, "ended": {}})
        return [unsent(jobs[step.name]) for step in self.steps]

    def _layers(self) -> list[list[Step]]:
        """Steps grouped so that each comes in the layer after its last dependency."""
        order = {step.name: index for index, step in enumerate(self.steps)}
        for index, step in enumerate(self.steps):
            if order[step.name] != index:
                raise InvalidJob(f"the workflow has two steps named {step.name}")
            for dep in step.deps:
                if dep not in order:
                    raise InvalidJob(f"step {step.name} depends on {dep}, which is not a step")
        graph = TopologicalSorter({step.name: step.deps for step in self.steps})
        try:
            graph.prepare()
        except CycleError as cycle:
            raise InvalidJob(f"the workflow has a cycle: {' -> '.join(cycle.args[1])}") from None
        layers = []
        while names := graph.get_ready():
            layers.append([self.steps[index] for index in sorted(order[name] for name in names)])
            graph.done(*names)
        return layers

    def _jobs(self, layers: list[list[Step]], shape: str, run: str) -> dict[str, NewJob]:
        needed = {dep for step in self.steps for dep in step.deps}
        jobs: dict[str, NewJob] = {}
        readable: dict[str, set[str]] = {}
        for layer in layers:
            for step in layer:
                reads = {name for dep in step.deps for name in readable[dep]}
                recorded = step.job.policy.recorded and step.name in needed
                readable[step.name] = reads | {step.name} if recorded else reads
                place = {
                    "run": run,
                    "name": step.name,
                    "parallel": len(layer) > 1,
                    "noted": recorded or (shape == "staged" and step.name in needed),
                    "recorded": recorded,
                    "reads": sorted(reads),
                }
                meta = {"workflow_id": self.id, "name": step.name, "deps": [*step.deps]}
                jobs[step.name] = _member(step.job, meta, {"step": _without_blanks(place)})
        return jobs


@dataclass(frozen=True)
class Batch(Group):
    """Jobs that run side by side, and then the callbacks that a worker defines."""

    jobs: Sequence[NewJob]
    callback: NewJob | None = None  # by default, a job of the first job's worker
    id: str = field(default_factory=_new_id)

    def placed(self, place: Callable[[NewJob], NewJob]) -> "Batch":
        return replace(self, jobs=[*map(place, self.jobs)])

    def insert(self) -> list[Job]:
        if not self.jobs:
            return []
        first = self.jobs[0]
        callback = self.callback or first.policy.new()
        callback = replace(callback, instance=first.instance, prefix=first.prefix)
        meta = {"batch_id": self.id}
        callbacks = {
            moment: wire.body(_member(callback, meta | {"callback": name}, {"callback": name}))
            for name, moment in _CALLBACKS.items()
            if name in callback.policy.callbacks
        }
        if not callbacks:
            return insert_all(replace(job, meta={**job.meta, **meta}) for job in self.jobs)
        place = {"step": {"run": _new_id(), "parallel": True}}
        jobs = [_member(job, meta, place) for job in self.jobs]
        if not_sent := withheld(jobs):
            return not_sent
        stages.create_batch("", [wire.body(job) for job in jobs], callbacks)
        return [unsent(job) for job in jobs]


def _member(job: NewJob, meta: Record, carried: Record) -> NewJob:
    return wire.prepared(replace(job, meta={**job.meta, **meta}, unique=None, carried=carried))


def _without_blanks(fields: Record) -> Record:
    return {name: value for name, value in fields.items() if value or name == "name"}


def _shape(layers: list[list[Step]]) -> str:
    if len(layers) <= 1:
        return "group"
    if any(step.ignore for layer in layers[1:] for step in layer):
        return "staged"
    if all(len(layer) == 1 for layer in layers):
        return "chain"
    first, *later = layers
    is_fan_in = [len(layer) for layer in later] == [1] and len({*later[0][0].deps}) == len(first)
    return "batch" if is_fan_in else "staged"
