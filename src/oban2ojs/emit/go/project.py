"""The whole Go project: the translated bodies, and the tool's files around them."""

import re
import textwrap
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

from oban2ojs import resources
from oban2ojs.emit import database_files, homes
from oban2ojs.emit.go import bodies, comments, literals, mentions, producers, support
from oban2ojs.emit.go.app import PATH as APP_PATH
from oban2ojs.emit.go.literals import exported, string
from oban2ojs.emit.go.ports import port_places
from oban2ojs.emit.go.requests import Requests, backoff_fields, literal, struct, value
from oban2ojs.emit.guides import attributes, readme
from oban2ojs.emit.names import ModuleNames
from oban2ojs.emit.policies import (
    callback_functions,
    instance_fields,
    policy_fields,
    registered,
    uses_workflows,
)
from oban2ojs.emit.producers import Namespace, Parameters, producer_sources
from oban2ojs.ir import WorkerBody
from oban2ojs.ir.modules import REPO, port_names, shared_modules, workers_calling
from oban2ojs.model.files import OutputFile, Owner
from oban2ojs.model.plan import InstancePlan, JobType, Plan, Schedule
from oban2ojs.model.progress import Place, Places
from oban2ojs.parsing.go import parse
from oban2ojs.survey import Survey

_ARG_TYPES = {
    "string": "string",
    "integer": "int",
    "boolean": "bool",
    "list": "[]any",
    "map": "map[string]any",
}
_PACKAGES = {
    "context": "context",
    "os": "os",
    "strings": "strings",
    "testing": "testing",
    "time": "time",
    "internal": "{}/internal",
    **{
        name: f"{{}}/internal/{name}"
        for name in ("calls", "cli", "ex", "handlers", "policies", "registry", "runtime")
    },
}


@dataclass(frozen=True, slots=True)
class _Field:
    key: str
    name: str
    kind: str
    required: bool


def render(
    survey: Survey, package: str, on_disk: Mapping[str, str], kept: Collection[str]
) -> list[OutputFile]:
    has_calls = homes.has_calls(survey.program, bool(kept))
    files = bodies.render(survey.program, survey.plan, package, on_disk, kept)
    # Kept code may make a job through a function that stays in the package app.
    staying = [one.text for one in files if kept and one.path == APP_PATH]
    files += _generated_files(survey, package, [*(on_disk[p] for p in kept), *staying], has_calls)
    if has_calls:
        files.append(OutputFile(f"internal/calls/{homes.FILE_NAME}", homes.text(survey.program)))
    # Workflows that it has started may still be running.
    has_workflows = support.WORKFLOWS in on_disk or uses_workflows(survey)
    fresh = [file.text for file in files if file.path.endswith(".go")]
    users = {path: on_disk[path] for path in kept}
    files += support.render(fresh, users, package, has_workflows, has_calls)
    files += database_files.render(survey.program, "internal/db", ".go", {f.path for f in files})
    has_driver = any(file.path == "internal/db/connection.go" for file in files)
    return [*files, attributes("internal", files), readme("go", package, has_driver)]


def places(survey: Survey) -> Places:
    names, shared = ModuleNames(survey.plan.jobs), shared_modules(survey.program)
    starts = ModuleNames(shared)
    return Places(
        port_places(port_names(survey.program)),
        {
            module: [
                Place("internal/handlers", f"{names.pascal(module)}.{method}")
                for method in _entry_methods(body)
            ]
            for module, body in survey.program.workers.items()
        },
        {name: Place("internal/handlers", starts.pascal(name)) for name in shared},
    )


def _entry_methods(body: WorkerBody) -> list[str]:
    callbacks = map(exported, callback_functions(body).values())
    return ["Perform", *(["Timeout"] if body.timeout else []), *callbacks]


def _generated_files(
    survey: Survey, package: str, kept_code: list[str], has_calls: bool
) -> Iterator[OutputFile]:
    plan, requests, workers = survey.plan, Requests(survey.plan), survey.program.workers

    def fill(template: str, **values: object) -> str:
        text = resources.render(
            f"go/{template}.go.j2",
            package=package,
            has_calls=has_calls,
            plan=plan,
            pascal=requests.names.pascal,
            policy=requests.policy,
            string=string,
            doc=lambda sentence: "\n".join(comments.doc(comments.wrapped(sentence))),
            **values,
        )
        return _with_imports(text, package)

    files = tuple(dict.fromkeys(job.span.file for job in plan.jobs.values()))
    policies = {
        m: struct("runtime.Policy", policy_fields(plan.jobs[m], workers[m])) for m in plan.jobs
    }
    gone = _gone_policies(kept_code, list(map(requests.names.pascal, plan.jobs)))
    text = fill("policies", tables=_tables(plan), policies=policies, gone=gone)
    yield OutputFile("internal/policies/policies.go", text, sources=files)
    yield OutputFile("internal/policies/backoffs.go", fill("backoffs", fields=backoff_fields))

    names = Namespace(str, frozenset({"CancelJob"}))
    functions = {module: names.claim(requests.names.pascal(module)) for module in plan.jobs}
    typed = {
        module: (names.claim(f"{functions[module]}Args"), _fields(job))
        for module, job in plan.jobs.items()
        if job.args and job.args_complete
    }
    text = fill("enqueue", functions=functions, typed=typed, columns=_columns, required=_required)
    yield OutputFile("internal/enqueue/enqueue.go", text, sources=files)

    text = fill("producers", functions=producers.functions(plan, requests))
    yield OutputFile("internal/producers/producers.go", text, sources=producer_sources(plan))

    schedules = registered(plan)
    text = fill("cron", schedules=[_schedule(schedule, requests) for schedule in schedules])
    crontabs = tuple(dict.fromkeys(schedule.span.file for schedule in schedules))
    yield OutputFile("internal/registry/cron.go", text, sources=crontabs)

    job_types = [_job_type(workers[module], requests) for module in plan.jobs]
    text = fill("registry", job_types=job_types, bridged=survey.sources.bridged)
    yield OutputFile("internal/registry/registry.go", text, sources=files)
    yield OutputFile(f"cmd/{package}/main.go", fill("main"))
    querying = set(workers_calling(survey.program, REPO))
    for module, job in plan.jobs.items():
        path = f"internal/handlers/{requests.names.slug(module)}_handler_test.go"
        text = fill("handler_test", job=job, body=workers[module], has_query=module in querying)
        yield OutputFile(path, text, Owner.USER, (job.span.file,))


def _with_imports(text: str, package: str) -> str:
    """Go refuses an unused import, so the list follows from the code."""
    used = mentions.qualifiers(text)
    paths = [path.format(package) for name, path in _PACKAGES.items() if name in used]
    declaration = literals.imports(paths, package)
    clause = re.search(r"^package \w+\n", text, re.M)
    assert clause
    head, body = text[: clause.end()], text[clause.end() :]
    return f"{head}\n{declaration}\n{body}" if declaration else text


def _tables(plan: Plan) -> str:
    tables = plan.tables
    instances = "".join(f"{_instance(instance)},\n" for instance in tables.instances)
    fields = {
        "Priorities": _integers(tables.priorities),
        "QueueNames": _names(tables.queue_names),
        "Backoffs": "defaultBackoffs",
        "PruneAfter": str(tables.prune_after or 0),
        "BulkUnique": literals.constant(tables.bulk_unique),
        "ObanVersion": _integers(tables.oban_version),
        "Instances": f"[]runtime.Instance{{\n{textwrap.indent(instances, chr(9))}}}",
    }
    return literal("&runtime.Tables", fields.items())


def _instance(instance: InstancePlan) -> str:
    fields = {
        exported(name): _names(given) if isinstance(given, dict) else value(given)
        for name, given in instance_fields(instance).items()
    }
    return literal("", fields.items())


def _names(names: Mapping[str, str]) -> str:
    return literal("map[string]string", ((string(old), string(new)) for old, new in names.items()))


def _integers(numbers: tuple[int, ...]) -> str:
    return f"[]int{{{', '.join(map(str, numbers))}}}"


def _fields(job: JobType) -> list[_Field]:
    names = Namespace(exported)
    return [
        _Field(
            arg.name,
            names.claim(arg.name),
            # An optional key is left out when nil, so that it never arrives as a zero value.
            _ARG_TYPES.get(arg.kind or "", "any") if arg.required else "any",
            arg.required,
        )
        for arg in job.args
    ]


def _columns(fields: list[_Field]) -> list[str]:
    return literals.columns((field.name, field.kind) for field in fields)


def _required(fields: list[_Field]) -> str:
    pairs = ((string(field.key), f"args.{field.name}") for field in fields if field.required)
    return literal("map[string]any", pairs)


def _schedule(schedule: Schedule, requests: Requests) -> str:
    fields = {
        "Name": string(schedule.name),
        "Expression": string(schedule.expression or ""),
        "Timezone": string(schedule.timezone or ""),
        "Job": requests.new_job(schedule.request, Parameters(Namespace(str))),
    }
    fields["Meta"] = literals.constant(schedule.meta)
    if schedule.weekdays:
        fields["Weekdays"] = _integers(schedule.weekdays)
    return literal("", fields.items())


def _job_type(body: WorkerBody, requests: Requests) -> str:
    handler = requests.names.pascal(body.module)
    callbacks = {event: exported(name) for event, name in callback_functions(body).items()}
    code = ", ".join(map(string, [handler, *_entry_methods(body)]))

    def optional(method: str) -> str:
        return f"internal.Method(handlers.{handler}{{}}, {string(method)})"

    fields = {
        "Policy": requests.policy(body.module),
        "Perform": f"runtime.Adapt(handlers.{handler}{{}}.Perform)",
    }
    fields |= {"Timeout": optional("Timeout")} if body.timeout else {}
    fields |= {"Needs": f"internal.Needs({code})", "Ungated": f"internal.Ungated({code})"}
    if callbacks:
        pairs = ((string(event), optional(method)) for event, method in callbacks.items())
        fields["Callbacks"] = literal("map[string]runtime.Handler", pairs)
    return literal("", fields.items())


def _gone_policies(kept_code: Iterable[str], current: Collection[str]) -> list[str]:
    """Those that edited code still names, although their workers have left the Elixir."""
    named = (parse(text).uses_of("internal/policies") for text in kept_code)
    return sorted({name for names in named for name in names} - {"Tables", *current})
