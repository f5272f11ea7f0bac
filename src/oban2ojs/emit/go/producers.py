"""The producers package: a function for each insert site and each literal workflow."""

from dataclasses import dataclass

from oban2ojs.emit import producers
from oban2ojs.emit.go import comments
from oban2ojs.emit.go.literals import columns, exported, string, unexported
from oban2ojs.emit.go.requests import Requests
from oban2ojs.emit.producers import Namespace, Parameter, Parameters, Site
from oban2ojs.model.plan import Plan, WorkflowPlan

_LOCAL = frozenset(
    {
        "callback",
        "context",
        "ctx",
        "ex",
        "item",
        "job",
        "jobs",
        "policies",
        "runtime",
        "time",
        "workflow",
    }
)
_TYPES = {
    "policy": "*runtime.Policy",
    "args": "map[string]any",
    "options": "map[string]any",
    "value": "any",
}
_CONTEXT = "ctx context.Context"
_ONE, _MANY = "(*runtime.Job, error)", "([]*runtime.Job, error)"


@dataclass(frozen=True, slots=True)
class Function:
    name: str
    parameters: list[str]
    returns: str
    doc: list[str]
    body: list[str]
    item_types: dict[str, list[str]]


def functions(plan: Plan, requests: Requests) -> list[Function]:
    names = Namespace(exported)
    found = [
        _bulk(site, names.claim(site.name), requests, names)
        if site.manner in ("bulk", "batch")
        else _single(site, names.claim(site.name), requests)
        for site in producers.sites(plan)
    ]
    return found + [
        _workflow(workflow, names.claim(f"{producers.place_name(workflow)}_workflow"), requests)
        for workflow in plan.workflows
        if producers.is_literal(workflow)
    ]


def _single(site: Site, name: str, requests: Requests) -> Function:
    parameters = Parameters(Namespace(unexported, _LOCAL))
    job = requests.new_job(site.requests[0], parameters)
    doc = _doc(name, producers.describe(site), parameters.listed)
    if site.manner == "step":
        body = _refusal(site) or [f"return {job}"]
        return Function(name, _signature(parameters)[1:], "runtime.NewJob", doc, body, {})
    body = _refusal(site) or [f"job := {job}", "return runtime.Insert(ctx, job)"]
    return Function(name, _signature(parameters), _ONE, doc, body, {})


def _bulk(site: Site, name: str, requests: Requests, names: Namespace) -> Function:
    """Each job with run-time values becomes a parameter that takes any number of them."""
    lists = Namespace(unexported, _LOCAL)
    signature, body, item_types, described = [_CONTEXT], ["var jobs []runtime.NewJob"], {}, []
    for request in site.requests:
        fields = Parameters(Namespace(exported), "item.{}")
        append = f"jobs = append(jobs, {requests.new_job(request, fields)})"
        described += fields.listed
        if not fields.listed:
            body.append(append)
            continue
        items = lists.claim("items" if len(site.requests) == 1 else producers.short_name(request))
        item_type = names.claim(f"{name} {items.removesuffix('s')}")
        item_types[item_type] = columns((one.name, _TYPES[one.kind]) for one in fields.listed)
        signature.append(f"{items} []{item_type}")
        body += [f"for _, item := range {items} {{", "\t" + append.replace("\n", "\n\t"), "}"]
    body = _refusal(site) or [*body, *_send_all(site, requests)]
    doc = _doc(name, producers.describe(site), described)
    return Function(name, signature, _MANY, doc, body, item_types)


def _send_all(site: Site, requests: Requests) -> list[str]:
    if site.manner == "bulk":
        return ["return runtime.InsertAll(ctx, jobs)"]
    if not site.callback_worker:
        return ["return runtime.Batch{Jobs: jobs}.Insert(ctx)"]
    return [
        f"callback := {requests.policy(site.callback_worker)}.New(nil)",
        "return runtime.Batch{Jobs: jobs, Callback: &callback}.Insert(ctx)",
    ]


def _workflow(workflow: WorkflowPlan, name: str, requests: Requests) -> Function:
    parameters = Parameters(Namespace(unexported, _LOCAL))
    body = [f"workflow := runtime.NewWorkflow({string(producers.place_name(workflow))})"]
    for place, step in enumerate(workflow.steps):
        arguments = ", ".join([string(step.name), "job", *map(string, step.deps)])
        body.append(f"job {'=' if place else ':='} {requests.new_job(step.request, parameters)}")
        body.append(f"workflow = workflow.Add({arguments})")
    doc = _doc(name, [producers.describe_workflow(workflow)], parameters.listed)
    body.append("return workflow.Insert(ctx)")
    return Function(name, _signature(parameters), _MANY, doc, body, {})


def _signature(parameters: Parameters) -> list[str]:
    return [_CONTEXT, *(f"{one.name} {_TYPES[one.kind]}" for one in parameters.listed)]


def _refusal(site: Site) -> list[str]:
    return [f"panic(ex.NotPorted({string(r.blocked)}))" for r in site.requests if r.blocked][:1]


def _doc(name: str, sentences: list[str], parameters: list[Parameter]) -> list[str]:
    parts = [comments.wrapped(text) for text in (f"{name} {sentences[0]}", *sentences[1:])]
    origins = "\n".join(producers.origins(parameters))
    return comments.doc(*parts, *([comments.quoted(origins)] if origins else []))
