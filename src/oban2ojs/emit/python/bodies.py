"""The part of a Python project that is made from worker bodies."""

import json

from oban2ojs import ir
from oban2ojs.emit import definitions
from oban2ojs.emit.names import ModuleNames
from oban2ojs.emit.port_notes import sources
from oban2ojs.emit.python.handlers import handler_text
from oban2ojs.emit.python.namespace import Project, port_name
from oban2ojs.emit.python.ports import ports_text
from oban2ojs.model.files import OutputFile, Owner
from oban2ojs.model.plan import Plan


def render(program: ir.Program, plan: Plan, package: str) -> list[OutputFile]:
    """Handlers, ports, settings.json, and what `ex` must know of the application."""
    ports: dict[str, list[ir.Port]] = {}
    for port in program.ports.values():
        ports.setdefault(port.ref.module, []).append(port)
    functions = {
        function.ref: function
        for worker in program.workers.values()
        for function in worker.functions
    }
    project = Project(program, ModuleNames(plan.jobs), ModuleNames(ports), functions)
    handlers = [
        OutputFile(
            f"{package}/handlers/{project.handlers.slug(module)}.py",
            handler_text(project, worker),
            Owner.USER,
            tuple(sorted({plan.jobs[module].span.file, *(f.span.file for f in worker.functions)})),
            module,
        )
        for module, worker in program.workers.items()
    ]
    stubs = [
        OutputFile(
            f"{package}/ports/{project.ports.slug(module)}.py",
            ports_text(module, group, program.behind_ports()),
            Owner.PORTS,
            tuple(sorted({file for port in group for file in sources(port, program)})),
        )
        for module, group in ports.items()
    ]
    settings = json.dumps(program.settings, indent=2, ensure_ascii=False) + "\n"
    known = definitions.Definitions(program).text(
        lambda ref: f"{project.ports.slug(ref.module)}.{port_name(program.ports[ref].identifier)}"
    )
    return [
        *handlers,
        *stubs,
        OutputFile(f"{package}/settings.json", settings, Owner.USER),
        OutputFile(f"{package}/ex/{definitions.FILE_NAME}", known),
    ]
