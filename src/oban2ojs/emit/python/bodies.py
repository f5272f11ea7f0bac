"""The part of a Python project that is made from translated code."""

import json
from collections.abc import Iterable, Iterator

from oban2ojs import ir
from oban2ojs.emit import definitions
from oban2ojs.emit.names import ModuleNames
from oban2ojs.emit.port_notes import sources
from oban2ojs.emit.python import port_strings, repos
from oban2ojs.emit.python.catalog import Catalog
from oban2ojs.emit.python.former_models import Former
from oban2ojs.emit.python.handlers import module_text
from oban2ojs.emit.python.hinting import Hinting
from oban2ojs.emit.python.matches import is_generated
from oban2ojs.emit.python.models_file import models_text
from oban2ojs.emit.python.namespace import SHARED_FOLDER, Project, port_name
from oban2ojs.emit.python.ports import ports_text
from oban2ojs.ir import types as ty
from oban2ojs.ir.facts import children, walk
from oban2ojs.ir.modules import functions_of, shared_modules, source_files
from oban2ojs.model.files import OutputFile, Owner
from oban2ojs.model.plan import Plan
from oban2ojs.passes.early_returns import with_early_returns
from oban2ojs.passes.inference import demands
from oban2ojs.passes.ok_as_nil import signatures, with_ok_as_nil
from oban2ojs.passes.patterns import binds

_SHARED = '"""The application\'s own functions that the handlers reach."""\n'


def render(
    program: ir.Program, plan: Plan, package: str, former: Former, former_strings: str
) -> list[OutputFile]:
    """Handlers, shared modules, ports, models, settings.json, and what `ex` must know."""
    ports: dict[str, list[ir.Port]] = {}
    for port in program.ports.values():
        ports.setdefault(port.ref.module, []).append(port)
    typed = signatures(program)
    functions = {
        function.ref: with_ok_as_nil(with_early_returns(function, program.models.get), typed)
        for function in functions_of(program)
    }
    catalog = Catalog(program, former)
    shared = shared_modules(program)
    names = ModuleNames(plan.jobs), ModuleNames(ports), ModuleNames(shared)
    results = repos.generic_results(program, catalog)
    demanded = dict(
        one for function in functions.values() for one in _demanded(function, program, catalog)
    )
    valued = _valued(functions.values())
    port_names = {
        ref: f"{names[1].slug(ref.module)}.{port_name(port.identifier)}"
        for ref, port in program.ports.items()
    }
    kept = port_strings.read(former_strings, former.mentioned)
    chosen = port_strings.choose(program, catalog, port_names, kept)
    strings = {
        ref: chosen[name].paths if name in chosen else frozenset()
        for ref, name in port_names.items()
    }
    project = Project(
        program,
        *names,
        functions,
        typed,
        catalog,
        Hinting(catalog),
        results,
        valued,
        demanded,
        strings,
    )
    handlers = [
        OutputFile(
            f"{package}/handlers/{project.handlers.slug(module)}.py",
            module_text(project, worker),
            Owner.USER,
            tuple(sorted({plan.jobs[module].span.file, *source_files(worker)})),
            module,
        )
        for module, worker in program.workers.items()
    ]
    modules = [
        OutputFile(
            f"{package}/{SHARED_FOLDER}/{project.shared.slug(name)}.py",
            module_text(project, module),
            Owner.USER,
            source_files(module),
            module=name,
        )
        for name, module in shared.items()
    ]
    if modules:
        modules.append(OutputFile(f"{package}/{SHARED_FOLDER}/__init__.py", _SHARED, Owner.USER))
    stubs = [
        OutputFile(
            f"{package}/ports/{project.ports.slug(module)}.py",
            ports_text(project, module, group),
            Owner.PORTS,
            tuple(sorted({file for port in group for file in sources(port, program)})),
        )
        for module, group in ports.items()
    ]
    settings = json.dumps(program.settings, indent=2, ensure_ascii=False) + "\n"
    known = definitions.Definitions(program).text(port_names.__getitem__)
    schemas = tuple(sorted({model.span.file for model in program.models.values() if model.span}))
    return [
        *handlers,
        *modules,
        *stubs,
        OutputFile(f"{package}/models.py", models_text(project, former), sources=schemas),
        *([OutputFile(f"{package}/ex/{repos.FILE_NAME}", repos.text(results))] if results else []),
        OutputFile(f"{package}/ex/{port_strings.FILE_NAME}", port_strings.text(chosen)),
        OutputFile(f"{package}/settings.json", settings, Owner.USER),
        OutputFile(f"{package}/ex/{definitions.FILE_NAME}", known),
    ]


def _valued(functions: Iterable[ir.Function]) -> frozenset[ir.Ref]:
    def is_dropped(node: object) -> bool:
        if isinstance(node, ir.Destructure):
            return node.is_total and not binds(node.pattern) and is_generated(node.otherwise)
        return isinstance(node, ir.Evaluate | ir.Return)

    return frozenset(
        child.target
        for node in walk(statement for function in functions for statement in function.body)
        for child in children(node)
        if isinstance(child, ir.Call | ir.PortCall) and not is_dropped(node)
    )


def _demanded(
    function: ir.Function, program: ir.Program, catalog: Catalog
) -> Iterator[tuple[ir.Var, ty.Type]]:
    structs = demands.of_parameters(function, program.models.get)
    with_classes = {subject: type for subject, type in structs.items() if catalog.class_of(type)}
    for subject, type in (demands.of_first_uses(function) | with_classes).items():
        is_open = subject in function.params and subject.type is ty.ANY and not function.is_untyped
        if isinstance(subject, ir.Var) and is_open and not function.defaults:
            yield subject, type
