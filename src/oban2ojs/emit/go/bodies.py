"""A program's bodies as Go: handlers, shared modules, ports and settings."""

import json
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial

from oban2ojs import ir, resources
from oban2ojs.emit import definitions
from oban2ojs.emit.go import handlers, leftovers
from oban2ojs.emit.go.app import PATH as APP_PATH
from oban2ojs.emit.go.app import App
from oban2ojs.emit.go.models import PATH as MODELS_PATH
from oban2ojs.emit.go.models import Models
from oban2ojs.emit.go.ports import Ports
from oban2ojs.emit.go.symbols import Symbols
from oban2ojs.emit.names import ModuleNames
from oban2ojs.ir.modules import shared_modules, source_files
from oban2ojs.model.files import OutputFile, Owner
from oban2ojs.model.plan import Plan
from oban2ojs.parsing.go import parse
from oban2ojs.passes import with_steps


def render(
    program: ir.Program,
    plan: Plan,
    package: str,
    on_disk: Mapping[str, str],
    kept: Collection[str],
) -> list[OutputFile]:
    """`on_disk` has the Go files of an earlier conversion by path, and `kept` names those that
    will stay as they are, which must still build afterwards."""
    program = _prepared(program)
    users = {path: text for path, text in on_disk.items() if path in kept}
    models = Models(program, on_disk.get(MODELS_PATH, ""))
    ports = Ports(program, models, users)
    untouched = _in_handlers({path: text for path, text in on_disk.items() if path not in kept})
    # What an edited handler calls in the others may stay as it was.
    relying = [*users.values(), *(untouched.values() if _in_handlers(users) else ())]
    app = App(program, ports, models, on_disk.get(APP_PATH, ""), relying)
    files = _handlers(program, plan, package, app, _in_handlers(users), untouched)
    fresh = [file.text for file in files if file.path not in kept]
    if left := leftovers.render(untouched, _in_handlers(users), fresh, package):
        files.append(OutputFile(leftovers.PATH, left))
        users[leftovers.PATH] = left
    adapters, users[APP_PATH] = app.render(package, users.values())
    files += [adapters, *ports.render(package, on_disk, users)]
    files += models.render(package, [file.text for file in files], users.values())
    if any(map(_reads_settings, (*(file.text for file in files), *users.values()))):
        files += _settings(program, package)
    known = definitions.Definitions(program).text(ports.qualified)
    return [*files, OutputFile(f"internal/ex/{definitions.FILE_NAME}", known)]


def _prepared(program: ir.Program) -> ir.Program:
    def flattened(function: ir.Function) -> ir.Function:
        return with_steps.flattened(function, program.models.get)

    modules = dict(program.modules)
    for name, module in shared_modules(program).items():
        modules[name] = replace(module, helpers=tuple(map(flattened, module.helpers)))
    for name, body in program.workers.items():
        modules[name] = replace(
            body,
            perform=flattened(body.perform),
            helpers=tuple(map(flattened, body.helpers)),
            producers=tuple(map(flattened, body.producers)),
        )
    return replace(program, modules=modules)


def _in_handlers(texts: Mapping[str, str]) -> dict[str, str]:
    return {path: text for path, text in texts.items() if path.startswith("internal/handlers/")}


def _handlers(
    program: ir.Program,
    plan: Plan,
    package: str,
    app: App,
    edited: Mapping[str, str],
    untouched: Mapping[str, str],
) -> list[OutputFile]:
    workers = ModuleNames(plan.jobs)
    paths = {module: f"internal/handlers/{workers.slug(module)}_handler.go" for module in plan.jobs}
    shared = shared_modules(program)
    names = ModuleNames(shared)
    paths |= {module: f"internal/handlers/{names.slug(module)}_module.go" for module in shared}
    kept = [module for module in paths if paths[module] in edited]
    make = partial(Symbols, program, app.models, workers, kept, edited.values(), app.has_untyped)
    symbols = make()
    # The Elixir may no longer share a function that an edited handler still calls.
    if changed := symbols.changed(leftovers.signatures_called(untouched, edited)):
        symbols = make(changed & set(symbols.functions.values()))
    files = [
        OutputFile(
            paths[module],
            handlers.render(program.workers[module], job.type, symbols, app, package),
            Owner.USER,
            (job.span.file,),
            module,
        )
        for module, job in plan.jobs.items()
    ]
    for name, module in shared.items():
        text = handlers.render_shared(module, symbols, app, package)
        files.append(OutputFile(paths[name], text, Owner.USER, source_files(module), module=name))
    return files


def _reads_settings(text: str) -> bool:
    used = parse(text).uses_of("internal/ex") if "Application" in text else ()
    return any(name.startswith("Application") for name in used)


def _settings(program: ir.Program, package: str) -> list[OutputFile]:
    text = json.dumps(program.settings, indent=2, ensure_ascii=False) + "\n"
    loader = resources.render("go/handler_settings.go.j2", package=package)
    return [
        OutputFile("internal/handlers/settings.json", text, Owner.USER),
        OutputFile("internal/handlers/settings.go", loader),
    ]
