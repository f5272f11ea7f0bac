"""The ports packages: a stub for each function that the user must write.

Once a person has written a port, or edited a handler that calls one, its Go name is theirs: it
stays the same whatever functions appear later, and its stub stays while any edited file calls it.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import partial

from oban2ojs import resources
from oban2ojs.emit import port_notes
from oban2ojs.emit.go import comments, layout, literals, source, values
from oban2ojs.emit.go import syntax as go
from oban2ojs.emit.go.symbols import PACKAGES, unused_name
from oban2ojs.emit.names import ModuleNames
from oban2ojs.model import ir
from oban2ojs.model.files import OutputFile, Owner
from oban2ojs.model.naming import snake

_FOLDER = "internal/ports/"
# Folder names that mean something to the go command, or that Windows forbids in an import path.
_SPECIAL_FOLDER = re.compile(r"internal|vendor|testdata|aux|con|nul|prn|com\d|lpt\d")
_FUNCTION = re.compile(r"^((?://.*\n)*)func (\w+)\(([^)]*)\)(?s:.*?)\}$", re.MULTILINE)
_STANDS_FOR = re.compile(r'^// \w+ stands for (.+)\.$|ex\.Effect\(ctx, "(.+)"\)', re.MULTILINE)
_HEADER = re.compile(r"\A(?s:.*?)^package (\w+)$", re.MULTILINE)
_IMPORT = re.compile(r'(?:(\w+) +)?"[^"\n]*/(internal/ports/\w+)"')

_DECIDES = (
    "Its value decides whether the job retries: return an error, or an ex.Error, to retry. "
    "Anything that is not an ex.Error, ex.Cancel, ex.Discard or ex.Snooze completes the job."
)


@dataclass
class _Package:
    """One folder, as the program wants it and as it is on disk."""

    name: str = ""
    module: str = ""
    ports: list[ir.Port] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)
    called_by_kept: set[str] = field(default_factory=set)
    is_edited: bool = False


class Ports:
    def __init__(
        self, program: ir.Program, on_disk: Mapping[str, str], kept: Collection[str]
    ) -> None:
        slugs = ModuleNames(ref.module for ref in program.ports)
        self._packages: dict[str, _Package] = defaultdict(_Package)
        self._kept = kept
        self.folders: dict[str, str] = {}
        for port in program.ports.values():
            module = port.ref.module
            slug = slugs.slug(module)
            folder = _FOLDER + slug + "_ports" * bool(_SPECIAL_FOLDER.fullmatch(slug))
            self.folders[module] = folder
            package = self._packages[folder]
            package.name, package.module = package_names(module)[0], module
            package.ports.append(port)
        self._read_disk(on_disk)
        self.names = {ref: name for p in self._packages.values() for ref, name in _names(p).items()}

    def render(self, package: str) -> list[OutputFile]:
        files = []
        for folder, found in sorted(self._packages.items()):
            stubs = {
                self.names[port.ref]: _stub(self.names[port.ref], port) for port in found.ports
            }
            for path, text in found.files.items():
                for function in _FUNCTION.finditer(text) if path not in self._kept else ():
                    if function[2] in found.called_by_kept:
                        stubs.setdefault(function[2], function[0])
            if stubs:
                some = partial(_file, found, package, stubs)
                sources = tuple(sorted({port.span.file for port in found.ports}))
                text = _file(found, package, stubs, frozenset(stubs), with_doc=True)
                files.append(
                    OutputFile(
                        f"{folder}/ports.go", text, Owner.PORTS, sources, None, tuple(stubs), some
                    )
                )
        return files

    def _read_disk(self, on_disk: Mapping[str, str]) -> None:
        texts = {path: text.replace("\r\n", "\n") for path, text in sorted(on_disk.items())}
        for path, text in texts.items():
            if (
                path.startswith(_FOLDER)
                and not path.endswith("_test.go")
                and (header := _HEADER.match(text))
            ):
                package = self._packages[path.rpartition("/")[0]]
                package.files[path] = text
                package.is_edited |= path in self._kept
                if path in self._kept or not package.name:
                    package.name = header[1]
        for path in sorted(texts.keys() & set(self._kept)):
            mentioned = source.qualified_names(texts[path])
            for alias, folder in _IMPORT.findall(texts[path]):
                package = self._packages[folder]
                used = {
                    name for qualifier, name in mentioned if qualifier == (alias or package.name)
                }
                package.called_by_kept |= used
            if path.startswith(_FOLDER):
                # A written port may call a stub in another file of its package.
                words = re.findall(r"(?<![\w.])[A-Z]\w*(?=\()", source.code(texts[path]))
                self._packages[path.rpartition("/")[0]].called_by_kept.update(words)


def package_names(module: str) -> list[str]:
    """Names for a module's package, best first: its last segment, its last two, and so on."""
    segments = [snake(segment).replace("_", "") for segment in module.split(".")]
    names = ["".join(segments[start:]) for start in reversed(range(len(segments)))]
    names.append(f"{names[-1]}ports" if names[-1][:1].isalpha() else f"ports{names[-1]}")
    reserved = (
        literals.KEYWORDS | literals.PREDECLARED | PACKAGES.keys() | {"ctx", "init", "main", "w"}
    )
    return [name for name in names if name[:1].isalpha() and name not in reserved]


def _names(package: _Package) -> dict[ir.Ref, str]:
    labels = {str(port.ref): port.ref for port in package.ports}
    names: dict[ir.Ref, str] = {}
    taken: set[str] = set()
    # Functions that no longer say what they stand for, by their number of parameters.
    unlabelled: dict[str, int] = {}
    for text in package.files.values():
        for function in _FUNCTION.finditer(text):
            name, label = function[2], _STANDS_FOR.search(function[0])
            if not (package.is_edited or name in package.called_by_kept):
                continue
            taken.add(name)
            if not label:
                unlabelled[name] = source.parameter_count(function[3])
            elif ref := labels.get(label[1] or label[2]):
                names.setdefault(ref, name)
    for port in package.ports:
        if port.ref not in names:
            plain, arity = literals.exported(port.identifier), len(port.params)
            choices = (plain, plain.removesuffix(str(arity)), f"{plain}{arity}")
            written = next((name for name in choices if unlabelled.get(name) == arity + 1), None)
            unlabelled.pop(written or "", None)
            names[port.ref] = written or unused_name(choices[2] if plain in taken else plain, taken)
    return names


def _stub(name: str, port: ir.Port) -> str:
    label = values.string(str(port.ref))
    parts = [f"{name} stands for {' '.join(str(port.ref).split())}."]
    for section in port_notes.sections(port):
        parts += [section.prose, comments.quoted(section.elixir)]
    if port.decides_outcome:
        parts.append(comments.wrapped(_DECIDES))
    taken = {"context", "ctx", "ex"}
    context = go.Variable("ctx", "context.Context")
    parameters = [go.Variable(unused_name(literals.unexported(p), taken)) for p in port.params]
    body: go.Block = [
        go.Simple("", go.call("ex.Effect", context, label)),
        go.panic(go.call("ex.NotPorted", label)),
    ]
    function = layout.function(name, go.Func([context, *parameters], go.ANY, body))
    return "\n".join([*comments.doc(*parts), function])


def _file(
    found: _Package,
    package: str,
    stubs: dict[str, str],
    names: frozenset[str],
    with_doc: bool = False,
) -> str:
    summary = f"Package {found.name} stands for {found.module or 'an Elixir module'}."
    return resources.render(
        "go/ports.go.j2",
        doc=comments.doc(summary) if with_doc else [],
        name=found.name,
        package=package,
        stubs=[text for name, text in stubs.items() if name in names],
    )
