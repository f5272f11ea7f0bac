"""The ports packages: a stub for each function that the user must write."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial

from oban2ojs import ir, resources
from oban2ojs.emit import port_notes
from oban2ojs.emit.go import comments, layout, literals, mentions, shapes, values
from oban2ojs.emit.go import syntax as go
from oban2ojs.emit.go.literals import unused_name
from oban2ojs.emit.go.mentions import PACKAGES
from oban2ojs.emit.go.models import Models
from oban2ojs.emit.go.written_out import port_calls
from oban2ojs.emit.names import ModuleNames
from oban2ojs.ir import types as ty
from oban2ojs.ir.modules import port_names
from oban2ojs.model.files import OutputFile, Owner
from oban2ojs.model.naming import snake
from oban2ojs.model.progress import Place
from oban2ojs.parsing.go import parse

_FOLDER = "internal/ports/"
# Folder names that mean something to the go command, or that Windows forbids in an import path.
_SPECIAL_FOLDER = re.compile(r"internal|vendor|testdata|aux|con|nul|prn|com\d|lpt\d")

_DECIDES = (
    "Its value decides whether the job retries: return an error, or an ex.Error, to retry. "
    "Anything that is not an ex.Error, ex.Cancel, ex.Discard or ex.Snooze completes the job."
)


@dataclass
class _Package:
    name: str = ""
    module: str = ""
    stubs: dict[str, str] = field(default_factory=dict)  # their text, by name
    sources: set[str] = field(default_factory=set)


def port_places(names: Mapping[str, Mapping[str, str]]) -> dict[str, Place]:
    """`names` has the identifier of each port, by module and then by `function/arity`."""
    slugs, places = ModuleNames(names), {}
    for module, functions in names.items():
        slug, taken = slugs.slug(module), set[str]()
        folder = _FOLDER + slug + "_ports" * bool(_SPECIAL_FOLDER.fullmatch(slug))
        for key, identifier in functions.items():
            name = unused_name(literals.exported(identifier), taken)
            places[f"{module}.{key}"] = Place(folder, name)
    return places


class Ports:
    def __init__(self, program: ir.Program, models: Models, kept: Mapping[str, str]) -> None:
        self._program, self._models = program, models
        places = port_places(port_names(program))
        self.folders = {ref.module: places[str(ref)].home for ref in program.ports}
        self.names = {ref: places[str(ref)].name for ref in program.ports}
        self._given_closures = {
            call.target
            for call in port_calls(program)
            if any(isinstance(arg.type, ty.Function) for arg in call.args)
        }
        self._written = {
            Place(path.rpartition("/")[0], name): one
            for path, text in kept.items()
            if path.startswith(_FOLDER) and not path.endswith("_test.go")
            for one in parse(text).declarations
            if not one.owner
            for name in one.names
        }

    def parameters(self, port: ir.Port) -> list[str]:
        return [shapes.parameter_type(type, self._models) for type in port.signature.params]

    def shape(self, port: ir.Port) -> shapes.Shape:
        return shapes.shape_of(port.signature, self._models, raises=True)

    def is_untyped(self, port: ir.Port) -> bool:
        """Whether it gives an Elixir value and no error, as every port once did."""
        place = self.place(port.ref)
        written = self._written.get(place)
        if port.signature.is_untyped or not written:
            return port.signature.is_untyped
        # A variable may be another name for a function.
        named = (self._written.get(place._replace(name=one)) for one in written.identifiers)
        signatures = (one.signature[1] for one in (written, *named) if one)
        results = next(filter(None, signatures), "(")
        return not results.startswith("(") and results != self.shape(port).results

    def _stub(self, port: ir.Port) -> str:
        name, label = self.names[port.ref], values.string(str(port.ref))
        parts = [f"{name} stands for {' '.join(str(port.ref).split())}."]
        for section in port_notes.sections(port, self._program.behind_ports()[port.ref]):
            parts += [section.prose, comments.quoted(section.elixir)]
        shape = shapes.UNTYPED if port.signature.is_untyped else self.shape(port)
        parts += map(comments.wrapped, _advice(port, shape))
        if any(isinstance(one, ty.Function) for one in port.signature.params):
            parts.append("Give its closure the context that the ports inside are to get.")
        elif port.ref in self._given_closures and not port.signature.is_untyped:
            parts.append("It may be given a closure: call that with ex.CallIn.")
        if port.decides_outcome and not port.signature.is_untyped:
            parts.append("Its value decides whether the job retries.")
        taken = {"ctx", *PACKAGES}
        context = go.Variable("ctx", go.CONTEXT)
        names = [unused_name(literals.unexported(one), taken) for one in port.params]
        parameters = [context, *map(go.Variable, names, self.parameters(port))]
        body: go.Block = [
            go.Simple("", go.call("ex.Effect", context, label)),
            go.panic(go.call("ex.NotPorted", label)),
        ]
        function = layout.function(name, go.Func(parameters, shape.results, body))
        return "\n".join([*comments.doc(*parts), function])

    def place(self, ref: ir.Ref) -> Place:
        return Place(self.folders[ref.module], self.names[ref])

    def qualified(self, ref: ir.Ref) -> str:
        """The name by which the generated project knows the port's function."""
        return f"{self.folders[ref.module].removeprefix('internal/')}.{self.names[ref]}"

    def render(
        self, package: str, on_disk: Mapping[str, str], kept: Mapping[str, str]
    ) -> list[OutputFile]:
        """A stub that the Elixir no longer needs stays as long as a kept file calls it."""
        packages: dict[str, _Package] = defaultdict(_Package)
        for ref, port in self._program.ports.items():
            found = packages[self.folders[ref.module]]
            found.name, found.module = found.name or package_names(ref.module)[0], ref.module
            found.stubs[self.names[ref]] = self._stub(port)
            found.sources |= port_notes.sources(port, self._program)
        for path, text in on_disk.items():
            folder = path.rpartition("/")[0]
            if not kept or not folder.startswith(_FOLDER) or path.endswith("_test.go"):
                continue
            file = parse(text)
            called = _called(folder, file.package, kept)
            if called is None or not file.package:
                continue
            found = packages[folder]
            found.name = file.package
            for stub in file.declarations if path not in kept else ():
                if stub.is_function and stub.names[0] in called:
                    found.stubs.setdefault(stub.names[0], stub.text)
        return [
            OutputFile(
                f"{folder}/ports.go",
                _file(found, package, frozenset(found.stubs), with_doc=True),
                Owner.PORTS,
                tuple(sorted(found.sources)),
                stubs=tuple(found.stubs),
                render_stubs=partial(_file, found, package),
            )
            for folder, found in sorted(packages.items())
            if found.stubs
        ]


def _called(folder: str, package: str, kept: Mapping[str, str]) -> set[str] | None:
    """The names that these files may use of a ports package. None if they do not touch it."""
    used = [
        parse(text).identifiers if is_inside else parse(text).uses_of(folder, package)
        for path, text in kept.items()
        if (is_inside := path.rpartition("/")[0] == folder) or f"/{folder}" in text
    ]
    return set[str]().union(*used) if used else None


def package_names(module: str) -> list[str]:
    """Names for a module's package, best first: its last segment, its last two, and so on."""
    segments = [snake(segment).replace("_", "") for segment in module.split(".")]
    names = ["".join(segments[start:]) for start in reversed(range(len(segments)))]
    names.append(f"{names[-1]}ports" if names[-1][:1].isalpha() else f"ports{names[-1]}")
    reserved = (
        literals.KEYWORDS | literals.PREDECLARED | PACKAGES.keys() | {"ctx", "init", "main", "w"}
    )
    return [name for name in names if name[:1].isalpha() and name not in reserved]


def _advice(port: ir.Port, shape: shapes.Shape) -> list[str]:
    """How the Go results stand for the Elixir value."""
    signature = port.signature
    if signature.is_untyped:
        return [_DECIDES] * port.decides_outcome
    if signature.use is ir.Use.IGNORED:
        return ["No caller reads its value. An error fails the job, unless runtime.Fail made it."]
    if signature.result == ty.ANY:
        return [
            "Its type is not known, so return the Elixir value, such as ex.Ok{Value: x}. "
            "The error of runtime.Fail(reason) is {:error, reason}, and any other is raised."
        ]
    sentences = [f"It gives {ty.text(signature.result)}."]
    if shape.is_several:
        sentences.append("Return the elements of the tuple, less nil and any fixed atom.")
    elif shape.is_ok:
        sentences.append("Return x for {:ok, x}." if shape.held else "Return nil for :ok.")
    if shapes.may_be_tagged(signature.result, ("error",)):
        sentences.append("For {:error, reason}, return runtime.Fail(reason) or any error of Go's.")
    else:
        sentences.append("An error is raised.")
    return [" ".join(sentences)]


def _file(
    found: _Package,
    package: str,
    names: frozenset[str],
    with_doc: bool = False,
) -> str:
    summary = f"Package {found.name} stands for {found.module or 'an Elixir module'}."
    stubs = [text for name, text in found.stubs.items() if name in names]
    return resources.render(
        "go/ports.go.j2",
        doc=comments.doc(summary) if with_doc else [],
        name=found.name,
        imports=mentions.imports("\n".join(stubs), package),
        stubs=stubs,
    )
