"""A program's bodies as Go: handlers, ports, settings, and the packages that they lean on."""

import json
from collections.abc import Collection, Mapping
from types import MappingProxyType

from oban2ojs import ir, resources
from oban2ojs.emit import definitions
from oban2ojs.emit.go import handlers, leftovers, source, support
from oban2ojs.emit.go.ports import Ports
from oban2ojs.emit.go.symbols import Symbols
from oban2ojs.emit.names import ModuleNames
from oban2ojs.model.files import OutputFile, Owner
from oban2ojs.model.plan import Plan


def render(
    program: ir.Program,
    plan: Plan,
    package: str,
    on_disk: Mapping[str, str] = MappingProxyType({}),
    kept: Collection[str] = (),
) -> list[OutputFile]:
    """`on_disk` has the Go files of an earlier conversion by path, and `kept` names those that
    will stay as they are, which must still build afterwards."""
    on_disk = {path: text.replace("\r\n", "\n") for path, text in sorted(on_disk.items())}
    users = {path: text for path, text in on_disk.items() if path in kept}
    known = definitions.Definitions(program)
    ports = Ports(program, known.checks.keys())
    files = _handlers(program, plan, package, ports, _in_handlers(users))
    untouched = _in_handlers({path: text for path, text in on_disk.items() if path not in kept})
    fresh = [file.text for file in files if file.path not in kept]
    if left := leftovers.render(untouched, _in_handlers(users), fresh, package):
        files.append(OutputFile(leftovers.PATH, left))
        users[leftovers.PATH] = left
    files += ports.render(package, on_disk, users)
    if any(map(_reads_settings, (*(file.text for file in files), *users.values()))):
        files += _settings(program, package)
    files += support.render((file.text for file in files), users, package)
    return [*files, OutputFile(f"internal/ex/{definitions.FILE_NAME}", known.text())]


def _in_handlers(texts: Mapping[str, str]) -> dict[str, str]:
    return {path: text for path, text in texts.items() if path.startswith("internal/handlers/")}


def _handlers(
    program: ir.Program, plan: Plan, package: str, ports: Ports, edited: Mapping[str, str]
) -> list[OutputFile]:
    workers = ModuleNames(plan.jobs)
    paths = {module: f"internal/handlers/{workers.slug(module)}_handler.go" for module in plan.jobs}
    symbols = Symbols(program, workers, {m: edited[p] for m, p in paths.items() if p in edited})
    # An import may not have the name of anything that the package declares, in whatever file.
    taken = {name for text in edited.values() for name in source.declared(source.code(text))}
    return [
        OutputFile(
            paths[module],
            handlers.render(program.workers[module], job.type, symbols, ports, package, taken),
            Owner.USER,
            (job.span.file,),
            module,
        )
        for module, job in plan.jobs.items()
    ]


def _reads_settings(text: str) -> bool:
    return "ex.Application" in text and "ex.Application" in source.code(text)


def _settings(program: ir.Program, package: str) -> list[OutputFile]:
    text = json.dumps(program.settings, indent=2, ensure_ascii=False) + "\n"
    loader = resources.render("go/handler_settings.go.j2", package=package)
    return [
        OutputFile("internal/handlers/settings.json", text, Owner.USER),
        OutputFile("internal/handlers/settings.go", loader),
    ]
