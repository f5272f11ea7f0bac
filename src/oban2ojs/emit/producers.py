"""The functions that stand for insert sites and workflows, before any language spells them."""

import textwrap
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from oban2ojs.model.naming import snake
from oban2ojs.model.plan import JobRequest, Plan, Producer, WorkflowPlan
from oban2ojs.model.source import Unknown

_ACTIONS = {
    "single": "enqueues {}",
    "bulk": "enqueues {} in bulk",
    "batch": "enqueues a batch of {}",
    "step": "builds {} as a step to add to a workflow",
}


class Namespace:
    """Hands out names that differ from each other and from those it starts with."""

    def __init__(self, spell: Callable[[str], str], taken: frozenset[str] = frozenset()) -> None:
        self._spell = spell
        self._taken = set(taken)

    def claim(self, wanted: str) -> str:
        name, number = self._spell(wanted), 1
        while name in self._taken:
            number += 1
            name = self._spell(f"{wanted}_{number}")
        self._taken.add(name)
        return name


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    kind: str  # "policy", "args", "options" or "value"
    source: str  # the Elixir that computed it


@dataclass(slots=True)
class Parameters:
    """A producer's parameters: one for each value that the Elixir computed at run time."""

    names: Namespace
    access: str = "{}"  # how the function's body reads one
    listed: list[Parameter] = field(default_factory=list)
    _known: dict[tuple[str, str], str] = field(default_factory=dict)

    def add(self, wanted: str, source: str, kind: str = "value") -> str:
        """Steps that give one key the same expression share a parameter."""
        if (wanted, source) not in self._known:
            self._known[wanted, source] = name = self.names.claim(wanted)
            self.listed.append(Parameter(name, kind, " ".join(source.split())))
        return self.access.format(self._known[wanted, source])


@dataclass(frozen=True, slots=True)
class Site:
    name: str  # snake case; not yet unique
    origin: str  # the Elixir function, for its documentation
    requests: tuple[JobRequest, ...]
    # "step" builds a job of a workflow whose shape is known only at run time, and sends nothing.
    manner: Literal["single", "bulk", "batch", "step"]
    in_transaction: bool
    callback_worker: str | None = None


def sites(plan: Plan) -> Iterator[Site]:
    for producer in plan.producers:
        name, workflow, requests = place_name(producer), producer.workflow, producer.requests
        site = Site(name, place_text(producer), requests, "single", producer.in_transaction)
        if not requests or (workflow and is_literal(workflow)):
            continue
        if workflow and workflow.is_batch:
            callback = workflow.callback_worker if workflow.callback_worker in plan.jobs else None
            yield replace(site, manner="batch", callback_worker=callback)
        elif producer.bulk and not workflow:
            yield replace(site, manner="bulk")
        else:
            # The jobs are alternatives or steps, so each gets a function.
            several = len({str(request.module) for request in requests}) > 1
            for request in requests:
                own = f"{name}_{short_name(request)}" if several else name
                one = replace(site, name=own, requests=(request,))
                yield replace(one, name=f"{own}_step", manner="step") if workflow else one


def producer_sources(plan: Plan) -> tuple[str, ...]:
    places: list[Producer | WorkflowPlan] = [*plan.producers, *plan.workflows]
    return tuple(dict.fromkeys(place.span.file for place in places))


def place_name(place: Producer | WorkflowPlan) -> str:
    name = snake(f"{place.module or place.span.file.removesuffix('.exs')} {place.function or ''}")
    return name if name[:1].isalpha() else f"insert_{name}"


def place_text(place: Producer | WorkflowPlan) -> str:
    return ".".join(filter(None, (place.module, place.function))) or place.span.file


def short_name(request: JobRequest) -> str:
    module = request.module
    return "job" if isinstance(module, Unknown) else snake(module.rpartition(".")[2]) or "job"


def describe(site: Site) -> list[str]:
    """Sentences for a producer's documentation."""
    workers = (r.module if isinstance(r.module, str) else "a job" for r in site.requests)
    jobs = " and ".join(dict.fromkeys(workers))
    sentences = [f"{_ACTIONS[site.manner].format(jobs)}, as {site.origin} does."]
    if site.in_transaction:
        sentences.append("Oban did this inside a transaction. Call it only after the commit.")
    return sentences


def origins(parameters: Iterable[Parameter]) -> list[str]:
    """What each parameter was in the Elixir, where its name does not say."""
    renamed = (one for one in parameters if snake(one.source) != snake(one.name))
    return [
        f"{one.name}: {textwrap.shorten(one.source, 80, placeholder=' ...')}" for one in renamed
    ]


def is_literal(workflow: WorkflowPlan) -> bool:
    return bool(workflow.steps) and not any(step.request.blocked for step in workflow.steps)


def describe_workflow(workflow: WorkflowPlan) -> str:
    manner = "in stages" if workflow.shape == "staged" else f"as a {workflow.shape}"
    return f"enqueues the workflow of {place_text(workflow)}, {manner}."
