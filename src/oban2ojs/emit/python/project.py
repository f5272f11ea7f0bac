"""The whole Python project: the translated bodies, and the tool's files around them."""

import keyword
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from oban2ojs import resources
from oban2ojs.emit import database_files, homes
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
from oban2ojs.emit.python import bodies, former_models, leftovers, literals, port_strings, producers
from oban2ojs.emit.python.library_files import used_files
from oban2ojs.emit.python.namespace import SHARED_FOLDER, function_name, port_name
from oban2ojs.emit.python.requests import Requests, keywords, value
from oban2ojs.ir.modules import REPO, port_names, shared_modules, workers_calling
from oban2ojs.model.files import OutputFile, Owner
from oban2ojs.model.plan import Arg, JobType
from oban2ojs.model.progress import Place, Places
from oban2ojs.parsing.python import function_names, imported_paths, mentioned_names
from oban2ojs.survey import Survey

_ARG_TYPES = {
    "string": "str",
    "integer": "int",
    "number": "float",
    "boolean": "bool",
    "list": "list[Any]",
    "map": "dict[str, Any]",
}
_ONLY_LEFT = '"""Edited code still calls these, although the Elixir no longer does."""\n'
_PACKAGES = {
    "": "Background jobs on OJS, converted from Oban.",
    "handlers/": "What each job type does.",
    "ports/": "What the handlers need from the rest of the application.",
}


def render(
    survey: Survey, package: str, on_disk: Mapping[str, str], kept: Collection[str]
) -> list[OutputFile]:
    """`on_disk` has the Python of an earlier conversion by path, and `kept` names the user's."""
    # Workflows that it has started may still be running.
    has_workflows = f"{package}/runtime/stages.py" in on_disk or uses_workflows(survey)
    has_workflows |= any(_mentions_workflows(on_disk[path]) for path in kept)
    has_calls = homes.has_calls(survey.program, bool(kept))
    models = f"{package}/models.py"
    translated = _translated(survey, package, on_disk, kept)
    checks_args = any("TypedDict" in file.text for file in translated if file.path == models)
    files = [
        *translated,
        *_packages(package),
        *_generated_files(survey, package, has_workflows, has_calls, checks_args),
    ]
    if has_calls:
        path = f"{package}/runtime/calls/{homes.FILE_NAME}"
        files.append(OutputFile(path, homes.text(survey.program)))
    # These are large or many, and name only what every project gets.
    plain = (f"{package}/policies.py", f"{package}/enqueue.py", "tests/")
    python = (file for file in files if file.path.endswith(".py"))
    code = [
        (file.path, file.text + file.left) for file in python if not file.path.startswith(plain)
    ]
    # Edited code keeps the old handlers that it imports.
    old_handlers = (path for path in on_disk if kept and path.startswith(f"{package}/handlers/"))
    code += ((path, on_disk[path]) for path in {*kept, *old_handlers})
    program = survey.program
    is_unfinished = bool(
        kept or program.ports or any(one.holes for one in program.workers.values())
    )
    library = used_files(package, code, is_unfinished, has_workflows)
    made = {file.path for file in translated}
    files += (OutputFile(path, text) for path, text in library.items() if path not in made)
    files += database_files.render(program, f"{package}/db", ".py", library)
    has_driver = f"{package}/db/connection.py" in library
    text = resources.render("python/pyproject.toml.j2", package=package, has_driver=has_driver)
    files.append(OutputFile("pyproject.toml", text, Owner.USER))
    return [*files, attributes(package, files), readme("python", package, has_driver)]


def _translated(
    survey: Survey, package: str, on_disk: Mapping[str, str], kept: Collection[str]
) -> list[OutputFile]:
    strings = on_disk.get(f"{package}/ex/{port_strings.FILE_NAME}", "")

    def beside(code: Mapping[str, str], staying: Collection[str]) -> list[OutputFile]:
        users = _staying(survey, package, code, staying)
        former = former_models.read(on_disk.get(f"{package}/models.py"), users)
        return bodies.render(survey.program, survey.plan, package, former, strings)

    files = beside(on_disk, kept)
    fresh = {file.path: file.text for file in files if file.path.endswith(".py")}
    left = leftovers.find(fresh, on_disk, kept, f"{package}/{SHARED_FOLDER}/")
    if not left:
        return files
    # The leftovers need their models too.
    found = {file.path: file for file in beside({**on_disk, **left}, {*kept, *left})}
    for path, text in left.items():
        found[path] = replace(found.get(path, OutputFile(path, _ONLY_LEFT, Owner.USER)), left=text)
    return list(found.values())


def places(survey: Survey, package: str) -> Places:
    program, names = survey.program, ModuleNames(survey.plan.jobs)
    shared = shared_modules(program)
    files = ModuleNames(shared)
    return Places(
        port_places(port_names(program), package),
        {
            module: [
                Place(f"{package}.handlers.{names.slug(module)}", function_name(function))
                for function in body.entries
            ]
            for module, body in program.workers.items()
        },
        {name: Place(f"{package}.{SHARED_FOLDER}.{files.slug(name)}", "") for name in shared},
    )


def port_places(names: Mapping[str, Mapping[str, str]], package: str) -> dict[str, Place]:
    """`names` has the identifier of each port, by module and then by `function/arity`."""
    files = ModuleNames(names)
    return {
        f"{module}.{key}": Place(f"{package}.ports.{files.slug(module)}", port_name(identifier))
        for module, functions in names.items()
        for key, identifier in functions.items()
    }


def _staying(
    survey: Survey, package: str, on_disk: Mapping[str, str], kept: Collection[str]
) -> list[str]:
    """The user's code, and the old handlers and stubs that stay because it uses them."""
    found = places(survey, package)
    current = {*found.ports.values(), *(one for group in found.entries.values() for one in group)}
    modules = {f"{place[0].replace('.', '/')}.py" for place in current}
    staying, pending = set(kept), list(kept)
    while pending:
        path = pending.pop()
        with suppress(SyntaxError, ValueError):
            source = on_disk[path].encode()
            for other in set(imported_paths(path, source)) & on_disk.keys() - staying:
                stubs = {
                    name for module, name in current if other == f"{module.replace('.', '/')}.py"
                }
                is_port = other.startswith(f"{package}/ports/")
                lost = function_names(on_disk[other].encode()) - stubs if is_port else set()
                is_gone = other not in modules and other.startswith(f"{package}/handlers/")
                if is_gone or not lost.isdisjoint(mentioned_names(source)):
                    staying.add(other)
                    pending.append(other)
    return [on_disk[path] for path in sorted(staying)]


def _mentions_workflows(text: str) -> bool:
    try:
        return not mentioned_names(text.encode()).isdisjoint({"Batch", "Workflow", "pro"})
    except (SyntaxError, ValueError):
        return False


def _packages(package: str) -> Iterator[OutputFile]:
    for folder, summary in _PACKAGES.items():
        yield OutputFile(f"{package}/{folder}__init__.py", f'"""{summary}"""\n', Owner.USER)


def _generated_files(
    survey: Survey, package: str, has_workflows: bool, has_calls: bool, checks_args: bool
) -> Iterator[OutputFile]:
    plan, requests = survey.plan, Requests(survey.plan)
    schedules = registered(plan)

    def fill(template: str, **values: object) -> str:
        return resources.render(
            f"python/{template}.j2",
            package=package,
            has_calls=has_calls,
            plan=plan,
            bodies=survey.program.workers,
            slug=requests.names.slug,
            policy=requests.policy,
            value=value,
            string=literals.string,
            docstring=literals.docstring,
            **values,
        )

    workers = tuple(dict.fromkeys(job.span.file for job in plan.jobs.values()))
    fields = {
        m: dict(policy_fields(job, survey.program.workers[m])) for m, job in plan.jobs.items()
    }
    classes = {name for job in plan.jobs.values() for name in _classes(fields[job.module])}
    instances = [keywords(instance_fields(one).items()) for one in plan.tables.instances]
    classes |= {"Instance", "Tables"}
    text = fill("policies.py", fields=fields, instances=instances, classes=sorted(classes))
    yield OutputFile(f"{package}/policies.py", text, sources=workers)

    typed = {m: _typed_args(job) for m, job in plan.jobs.items() if job.args and job.args_complete}
    annotations = " ".join(kind for args in typed.values() for kind in args.values())
    text = fill(
        "enqueue.py",
        typed=typed,
        annotations=annotations,
        pascal=requests.names.pascal,
        all_fields=lambda keys: all(map(_is_field, keys)),
    )
    yield OutputFile(f"{package}/enqueue.py", text, sources=workers)

    text = producers.render(plan, requests)
    yield OutputFile(f"{package}/producers.py", text, sources=producer_sources(plan))

    jobs = [requests.new_job(one.request, Parameters(Namespace(str))) for one in schedules]
    text = fill("cron.py", schedules=list(zip(schedules, jobs, strict=True)))
    crontabs = tuple(dict.fromkeys(schedule.span.file for schedule in schedules))
    yield OutputFile(f"{package}/cron.py", text, sources=crontabs)

    handlers = sorted(map(requests.names.slug, plan.jobs), key=_as_isort_sorts)
    bridged = survey.sources.bridged
    text = fill(
        "registry.py",
        handlers=handlers,
        callbacks=callback_functions,
        bridged=bridged,
        checks_args=checks_args,
        has_workflows=has_workflows,
    )
    yield OutputFile(f"{package}/registry.py", text, sources=workers)
    yield OutputFile(f"{package}/runtime/backoffs.py", fill("backoffs.py"))
    yield OutputFile(f"{package}/__main__.py", fill("__main__.py"))
    yield OutputFile(".gitignore", "__pycache__/\n.venv/\n*.egg-info/\n", Owner.USER)
    querying = set(workers_calling(survey.program, REPO))
    for module, job in plan.jobs.items():
        body = survey.program.workers[module]
        text = fill("test_handler.py", job=job, body=body, has_query=module in querying)
        path = f"tests/test_{requests.names.slug(module)}.py"
        yield OutputFile(path, text, Owner.USER, (job.span.file,))


def _as_isort_sorts(name: str) -> list[tuple[str, int]]:
    """Runs of digits count as numbers, which sort before letters and `_`."""
    parts = re.findall(r"\d+|\D", name)
    return [("0", int(part)) if part.isdigit() else (part, 0) for part in parts]


def _classes(fields: dict[str, object]) -> list[str]:
    return ["Policy", *(name.capitalize() for name in ("backoff", "unique") if name in fields)]


def _typed_args(job: JobType) -> dict[str, str]:
    return {arg.name: _annotation(arg) for arg in job.args}


def _annotation(arg: Arg) -> str:
    kind = _ARG_TYPES.get(arg.kind or "", "Any")
    return kind if arg.required else f"NotRequired[{kind}]"


def _is_field(key: str) -> bool:
    """Whether the key can be written in a class body without Python changing it."""
    plain = key.isascii() and key.isidentifier()
    return plain and not keyword.iskeyword(key) and not key.startswith("__")
