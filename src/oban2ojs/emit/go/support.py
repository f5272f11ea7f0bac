"""What the other Go files lean on: the runtime, their atoms, and what they use of libraries."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cache

from oban2ojs import resources
from oban2ojs.emit.go import fallible, literals, mentions, values
from oban2ojs.model.files import OutputFile, Owner
from oban2ojs.parsing.go import parse

# What a person needs to write a port, whether or not any file mentions it yet.
_FOR_PORTS = (
    "CallIn", "Effect", "Native", "Normalize", "NotPorted", "Port", "RaisedAsError", "ReadOnly",
    "Unchecked",
)  # fmt: skip
# The parts of the runtime that only some projects get.
WORKFLOWS = "internal/runtime/stages.go"
_FOR_WORKFLOWS = (WORKFLOWS, "internal/runtime/workflow.go", "internal/runtime/pro.go")
_FOR_ENQUEUEING = "internal/runtime/oban.go"
_FOR_OUTBOX = "internal/runtime/deferred.go"
_FOR_MODELS = "internal/model/values.go"
_FOR_SETS = "internal/model/set.go"
_DB_DOC = "internal/db/doc.go"
_DB_CHECKS = "internal/db/staticcheck.conf"
_UNUSED_IS_FINE = """# Files come whole, so a project that only reads has helpers for writes.
checks = ["inherit", "-U1000"]
"""
_DOCS = ("internal/handlers/doc.go", "internal/ports/doc.go")
_LIBRARIES = ("internal/db/", "internal/ex/")
_SDK, _DRIVER = "github.com/openjobspec/ojs-go-sdk", "github.com/jackc/pgx/v5"


def render(
    fresh: Collection[str],
    kept: Mapping[str, str],
    package: str,
    has_workflows: bool,
    has_calls: bool,
) -> list[OutputFile]:
    """`fresh` are the generated Go files, and `kept` the user's own, by path."""

    def uses(folder: str, *more: str) -> set[str]:
        ours = (mentions.uses_of(folder, text) for text in (*fresh, *more))
        theirs = (parse(text).uses_of(f"internal/{folder}") for text in kept.values())
        return set[str]().union(*ours, *theirs)

    database = _library_files("db", uses("db"))
    database |= {_DB_DOC: _templates()[_DB_DOC]} if database else {}
    of_runtime = set(map(fallible.original, uses("runtime", *database.values())))
    runtime = _runtime_files(of_runtime, has_workflows)
    if not has_calls:
        runtime = {path: text for path, text in runtime.items() if "/calls/" not in path}
    if not uses("model") and not any("\npackage model\n" in text for text in fresh):
        del runtime[_FOR_MODELS]
    if uses("model").isdisjoint(parse(runtime[_FOR_SETS]).declared) and not any(
        "\npackage model\n" in text and re.search(r"\bSet\b", text) for text in fresh
    ):
        del runtime[_FOR_SETS]
    wanted = uses("ex", *runtime.values(), *database.values())
    library = _library_files("ex", {*wanted, *_FOR_PORTS})
    variants = fallible.render("ex", wanted, library, package)
    variants += fallible.render("db", uses("db"), database, package)
    variants += fallible.render("runtime", uses("runtime"), runtime, package)
    variants += [OutputFile(_DB_CHECKS, _UNUSED_IS_FINE)] if database else []
    library |= database
    files = [
        OutputFile(path, text.replace('"app/', f'"{package}/'), _owner(path))
        for path, text in (runtime | library).items()
    ]
    own_atoms = (parse(text).declared for path, text in kept.items() if _is_beside_atoms(path))
    atoms = _atom_file(uses("atom").difference(*own_atoms), package)
    # The generated files reach other modules only through the runtime and the library.
    importers = map(parse, (*kept.values(), *runtime.values(), *library.values()))
    imported = {path for file in importers for _, path in file.imports}
    return [*files, *variants, atoms, *_module_files(package, imported)]


def _owner(path: str) -> Owner:
    return Owner.USER if path in _DOCS else Owner.TOOL


@cache
def _templates() -> dict[str, str]:
    texts = resources.read_folder("go/internal", lambda path: path.endswith(".go"))
    return {f"internal/{path}": text for path, text in texts.items()}


def _runtime_files(wanted: set[str], has_workflows: bool) -> dict[str, str]:
    texts = {path: text for path, text in _templates().items() if not path.startswith(_LIBRARIES)}

    def is_wanted(path: str) -> bool:
        return not wanted.isdisjoint(parse(texts[path]).declared)

    if not is_wanted(_FOR_OUTBOX):
        del texts[_FOR_OUTBOX]
    if has_workflows or any(map(is_wanted, _FOR_WORKFLOWS)):
        return texts
    unused = _FOR_WORKFLOWS if is_wanted(_FOR_ENQUEUEING) else (*_FOR_WORKFLOWS, _FOR_ENQUEUEING)
    return {path: text for path, text in texts.items() if path not in unused}


def _module_files(package: str, imported: set[str]) -> list[OutputFile]:
    """go.mod and go.sum, less the modules that no file imports."""

    def is_imported(module: str) -> bool:
        return any(f"{path}/".startswith(f"{module}/") for path in imported)

    def is_needed(module: str) -> bool:
        """The driver needs every module but the SDK."""
        return is_imported(module) or (module != _SDK and is_imported(_DRIVER))

    text = resources.read("go/go.mod").replace("module app\n", f"module {package}\n")
    *head, requirements = text.split("\n\n", 2)
    needed = head + [
        f"require {module} {version}" + ("" if is_imported(module) else " // indirect")
        for _, module, version, *_ in map(str.split, requirements.split("\n\n"))
        if is_needed(module)
    ]
    sums = resources.read("go/go.sum").splitlines(keepends=True)
    return [
        OutputFile("go.mod", "\n\n".join(needed) + "\n", Owner.USER),
        OutputFile("go.sum", "".join(one for one in sums if is_needed(one.split()[0])), Owner.USER),
    ]


def _is_beside_atoms(path: str) -> bool:
    return path.startswith("internal/atom/") and path != "internal/atom/atom.go"


def _atom_file(names: set[str], package: str) -> OutputFile:
    rows = [
        (name, f"ex.Atom = {literals.string(values.atom_named(name))}")
        for name in sorted({"Ok", *names})
    ]
    text = resources.render("go/handler_atoms.go.j2", package=package, rows=literals.columns(rows))
    return OutputFile("internal/atom/atom.go", text)


def _library_files(folder: str, wanted: set[str]) -> dict[str, str]:
    """The files that declare these names or their originals, and those that they need in turn."""
    if not wanted:
        return {}
    texts, homes, named = _index(folder)
    wanted = {*wanted, *map(fallible.original, wanted)}
    pending = {file for name in wanted for file in homes.get(name, ())}
    shipped: set[str] = set()
    while pending:
        file = pending.pop()
        shipped.add(file)
        pending |= {other for name in named[file] for other in homes.get(name, ())} - shipped
    return {file: texts[file] for file in sorted(shipped)}


@cache
def _index(folder: str) -> tuple[dict[str, str], dict[str, list[str]], dict[str, set[str]]]:
    """The text of each file, the files that a name brings in, and the names in each file."""
    texts = {path: text for path, text in _templates().items() if f"/{folder}/" in path}
    homes: dict[str, list[str]] = defaultdict(list)
    named = {}
    for path, text in texts.items():
        file = parse(text)
        named[path] = {*file.identifiers, *(f".{name}" for _, name in file.selectors)}
        for name in file.declared:
            homes[name].append(path)
        for owner, method in file.methods:
            if owner not in file.declared:
                # An exported method may be called from anywhere, even through an interface.
                homes[owner if method[0].isupper() else f".{method}"].append(path)
    return texts, homes, named
