"""One Elixir module's ports file: a stub for each function that the user must write."""

from collections.abc import Sequence
from textwrap import indent

from oban2ojs import ir, resources
from oban2ojs.emit.port_notes import sections
from oban2ojs.emit.python import hints, layout, literals, shapes
from oban2ojs.emit.python import syntax as py
from oban2ojs.emit.python.annotations import (
    SCHEMA_VARIABLE,
    annotation,
    generic_hints,
    parameter,
    result_hint,
)
from oban2ojs.emit.python.namespace import Imports, Project, port_name
from oban2ojs.emit.python.port_strings import inside
from oban2ojs.emit.python.spelling import options_hint, parameter_hint
from oban2ojs.ir import types as ty
from oban2ojs.passes.inference import lattice
from oban2ojs.passes.ok_as_nil import gives_nil

_HOW_TO_WRITE = """\
Write a port by replacing its body. What it returns is checked against the signature that it has
here. A `Term` is any Elixir value, which `ex.native` turns into plain Python."""
_NAME_IS_TAKEN = "In this project a model's field `name` is `name_`: `.name` is its module's name."
_NONE_IS_OK = "Return None where the Elixir returned `:ok`."
_GIVES_JOBS = 'A job in its result must be a `Struct("Oban.Job", fields)`, as `oban.insert` gives.'
_MAKES_EXCEPTION = "Return `Raised(model)`, with the exception's model from models.py."
_DECIDES_OUTCOME = """\
Its value decides whether the job retries. Return `Error(reason)` wherever the Elixir returned
`{:error, reason}`: None, False and every other plain value complete the job."""


def ports_text(project: Project, module: str, ports: Sequence[ir.Port]) -> str:
    names = [port_name(port.identifier) for port in ports]
    file = Imports(project, names, (port_name(name) for port in ports for name in port.params))
    stubs: py.Suite = [_stub(file, port, name) for port, name in zip(ports, names, strict=True)]
    if any(generic_hints(project, port) for port in ports):
        bound = py.Keyword("bound", file.ex("Model"))
        variable = py.call(file.standard("typing", "TypeVar"), py.string(SCHEMA_VARIABLE), bound)
        stubs.insert(0, py.Assign(py.Name(SCHEMA_VARIABLE), variable))
    return resources.render(
        "python/module.py.j2",
        docstring=literals.docstring(f"What handlers need from {module}.\n\n{_HOW_TO_WRITE}"),
        imports=file.import_lines(),
        definitions=list(layout.lines(stubs)),
    )


def _stub(file: Imports, port: ir.Port, name: str) -> py.Function:
    project, signature = file.project, port.signature
    names = list(map(port_name, port.params))
    strings = [inside(project.strings[port.ref], str(at)) for at in range(len(names))]
    wanted = [
        parameter_hint(project.hints, *both) for both in zip(signature.params, strings, strict=True)
    ]
    hint = result_hint(project, port.ref, signature, is_port=True)
    if generic := generic_hints(project, port):
        wanted[0], hint = generic
    options = shapes.options(signature.params)
    if options:
        names[-1], wanted[-1] = f"**{names[-1]}", options_hint(project.hints, options, strings[-1])
    parameters = [py.Parameter(a, parameter(file, b)) for a, b in zip(names, wanted, strict=True)]
    if options and not options.keys().isdisjoint(names):
        parameters.insert(-1, py.Parameter("/"))
    result = py.Name("object") if hints.is_open(hint) else annotation(file, hint)
    description = _description(port, project.program.behind_ports()[port.ref])
    if spelled := [name.lstrip("*") for name, paths in zip(names, strings, strict=True) if paths]:
        description += f"\n\nIt gets strings for atoms in: {', '.join(spelled)}."
    if ty.Struct("Oban.Job") in lattice.parts(signature.result):
        description += f"\n\n{_GIVES_JOBS}"
    if any(map(project.catalog.has_renamed_name, (*signature.params, signature.result))):
        description += f"\n\n{_NAME_IS_TAKEN}"
    body: py.Suite = [
        py.Evaluate(py.Literal(literals.docstring(description))),
        py.Raise(py.call(file.ex("NotPorted"), py.string(str(port.ref)))),
    ]
    return py.Function(name, parameters, result, body, [file.member("ex", "port")])


def _description(port: ir.Port, behind: ir.Behind) -> str:
    paragraphs = [str(port.ref)]
    for prose, elixir in sections(port, behind):
        paragraphs += [prose, indent(elixir, "    ")] if elixir else [prose]
    if options := shapes.options(port.signature.params):
        paragraphs.append(f"Its keyword arguments: {', '.join(options)}.")
    if gives_nil(port.signature):
        paragraphs.append(_NONE_IS_OK)
    if shapes.makes_exception(port.ref, port.signature):
        paragraphs.append(_MAKES_EXCEPTION)
    if port.decides_outcome:
        paragraphs.append(_DECIDES_OUTCOME)
    return "\n\n".join(paragraphs)
