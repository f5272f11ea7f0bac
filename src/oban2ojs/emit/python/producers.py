"""producers.py: a function for each insert site and each literal workflow."""

import textwrap
from dataclasses import dataclass

from oban2ojs import resources
from oban2ojs.emit import producers
from oban2ojs.emit.producers import Namespace, Parameter, Parameters, Site
from oban2ojs.emit.python.literals import docstring, identifier, string
from oban2ojs.emit.python.requests import Requests
from oban2ojs.model.naming import pascal, snake
from oban2ojs.model.plan import Plan, WorkflowPlan

_IMPORTED = frozenset({"policies", "runtime", "list"})
_TYPES = {
    "policy": "runtime.Policy",
    "args": "Mapping[str, Any]",
    "options": "Mapping[str, Any]",
    "value": "Any",
}


@dataclass(frozen=True, slots=True)
class _Function:
    name: str
    parameters: list[str]
    returns: str
    doc: str
    body: list[str]
    item_types: dict[str, list[str]]


def render(plan: Plan, requests: Requests) -> str:
    names = Namespace(identifier, _IMPORTED)
    classes = Namespace(pascal, frozenset({"Any", "Iterable", "Mapping", "NotPorted", "TypedDict"}))
    functions = [
        _bulk(site, names.claim(site.name), requests, classes)
        if site.manner in ("bulk", "batch")
        else _single(site, names.claim(site.name), requests)
        for site in producers.sites(plan)
    ]
    functions += [
        _workflow(workflow, names.claim(f"{producers.place_name(workflow)}_workflow"), requests)
        for workflow in plan.workflows
        if producers.is_literal(workflow)
    ]
    code = "\n".join(
        line
        for function in functions
        for part in (function.parameters, function.body, *function.item_types.values())
        for line in part
    )
    return resources.render(
        "python/producers.py.j2",
        functions=functions,
        uses=lambda name: name in code,
        has_items=any(function.item_types for function in functions),
    )


def _single(site: Site, name: str, requests: Requests) -> _Function:
    parameters = _parameters()
    job = requests.new_job(site.requests[0], parameters)
    sends = site.manner == "single"
    body = _refusal(site) or [f"return runtime.insert({job})" if sends else f"return {job}"]
    doc = _doc(producers.describe(site), parameters.listed)
    returns = "runtime.Job" if sends else "runtime.NewJob"
    return _Function(name, _keyword_only(parameters), returns, doc, body, {})


def _bulk(site: Site, name: str, requests: Requests, classes: Namespace) -> _Function:
    """Each job with run-time values becomes a parameter that takes any number of them."""
    lists = _parameters().names
    signature, body, item_types, described = [], [], {}, []
    for request in site.requests:
        fields = Parameters(_parameters().names, 'item["{}"]')
        job = requests.new_job(request, fields)
        described += fields.listed
        if not fields.listed:
            body.append(f"[{job}]")
            continue
        items = lists.claim("items" if len(site.requests) == 1 else producers.short_name(request))
        item_type = classes.claim(f"{name} {items.removesuffix('s')}")
        item_types[item_type] = [_annotated(field) for field in fields.listed]
        signature.append(f"{items}: Iterable[{item_type}]")
        body.append(f"[{job} for item in {items}]")
    lines = [f"jobs {'+=' if place else '='} {jobs}" for place, jobs in enumerate(body)]
    lines = _refusal(site) or [*lines, f"return {_send_all(site, requests)}"]
    doc = _doc(producers.describe(site), described)
    return _Function(name, signature, "list[runtime.Job]", doc, lines, item_types)


def _send_all(site: Site, requests: Requests) -> str:
    if site.manner == "bulk":
        return "runtime.insert_all(jobs)"
    callback = f", {requests.policy(site.callback_worker)}.new()" if site.callback_worker else ""
    return f"runtime.Batch(jobs{callback}).insert()"


def _workflow(workflow: WorkflowPlan, name: str, requests: Requests) -> _Function:
    parameters = _parameters()
    body = [f"workflow = runtime.Workflow({string(producers.place_name(workflow))})"]
    for step in workflow.steps:
        job = requests.new_job(step.request, parameters)
        deps = f", deps=[{', '.join(map(string, step.deps))}]" if step.deps else ""
        body.append(f"workflow = workflow.add({string(step.name)}, {job}{deps})")
    doc = _doc([producers.describe_workflow(workflow)], parameters.listed)
    body.append("return workflow.insert()")
    return _Function(name, _keyword_only(parameters), "list[runtime.Job]", doc, body, {})


def _parameters() -> Parameters:
    taken = _IMPORTED | {"item", "jobs", "workflow"}
    return Parameters(Namespace(lambda name: identifier(snake(name) or "value"), taken))


def _annotated(parameter: Parameter) -> str:
    return f"{parameter.name}: {_TYPES[parameter.kind]}"


def _keyword_only(parameters: Parameters) -> list[str]:
    return ["*", *map(_annotated, parameters.listed)] if parameters.listed else []


def _refusal(site: Site) -> list[str]:
    return [f"raise NotPorted({string(r.blocked)})" for r in site.requests if r.blocked][:1]


def _doc(sentences: list[str], parameters: list[Parameter]) -> str:
    paragraphs = (textwrap.fill(text[0].upper() + text[1:], 92) for text in sentences)
    origins = "\n".join(producers.origins(parameters))
    return docstring("\n\n".join([*paragraphs, origins]))
