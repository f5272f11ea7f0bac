"""Converting into a folder that may hold an earlier run and the user's edits."""

import keyword
import re
import sys
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from oban2ojs.model.findings import Refusal
from oban2ojs.model.naming import snake
from oban2ojs.pipeline import Analysis, Output, Target, generate
from oban2ojs.workspace import writing
from oban2ojs.workspace.changes import Changes
from oban2ojs.workspace.folder import Folder
from oban2ojs.workspace.manifest import Manifest, source_digests
from oban2ojs.workspace.port_names import settle_port_names
from oban2ojs.workspace.reconcile import reconcile

_PYTHON_TAKEN = {"httpx", "ojs", "pytest", "tests", *keyword.kwlist, *sys.stdlib_module_names}
# Go would look for the project's packages in its standard library.
_GO_TAKEN = re.compile(
    "all|archive|bufio|builtin|bytes|cmd|cmp|compress|container|context|crypto|database|debug"
    "|embed|encoding|errors|expvar|flag|fmt|go|hash|html|image|index|internal|io|iter|log|main"
    "|maps|math|mime|net|os|path|plugin|reflect|regexp|runtime|slices|sort|std|strconv|strings"
    "|structs|sync|syscall|testdata|testing|text|time|tool|toolchain|unicode|unique|unsafe|vendor"
    "|weak|work"
)


@dataclass(frozen=True, slots=True)
class Conversion:
    target: Target
    package: str
    folder: Folder
    output: Output
    changes: Changes

    def write(self) -> None:
        writing.apply(self.changes, self.folder)


def prepare(
    analysis: Analysis,
    target: Target,
    out: Path | None = None,
    package: str | None = None,
    *,
    force: bool = False,
    reviewed: Collection[str] = (),
) -> Conversion:
    """Works out every change. Nothing is written until `Conversion.write`."""
    folder = Folder(_output_folder(analysis, target, out))
    package = _package(analysis, target, package, folder)
    program, ports = settle_port_names(analysis.survey.program, folder)
    analysis = replace(analysis, survey=replace(analysis.survey, program=program))
    go_code = folder.sources(".go") if target == "go" else {}
    output = generate(
        analysis,
        target,
        package,
        {path: data.decode(errors="replace") for path, data in go_code.items()},
        frozenset(path for path in go_code if not folder.untouched(path)),
    )
    digests = source_digests(analysis.survey)
    record = Manifest(target, package, {} if target == "elixir" else ports)
    changes = reconcile(output.files, folder, record, digests, force=force, reviewed=reviewed)
    return Conversion(target, package, folder, output, changes)


def _output_folder(analysis: Analysis, target: Target, out: Path | None) -> Path:
    if target != "elixir":
        return out or Path(f"ojs-{target}")
    if out and out.resolve() != analysis.root.resolve():
        raise Refusal("--target elixir edits the application itself, so it takes no --out")
    return analysis.root


def _package(analysis: Analysis, target: Target, asked: str | None, folder: Folder) -> str:
    earlier = folder.manifest
    if earlier and (earlier.target, earlier.package) != (target, asked or earlier.package):
        raise Refusal(
            f"{folder.root} holds the {earlier.target} project {earlier.package}; "
            "convert into another folder"
        )
    default = f"{snake(analysis.survey.app.name)}_jobs".lstrip("_0123456789")
    package = earlier.package if earlier else asked or analysis.config.package or default
    if not re.fullmatch("[a-z][a-z0-9_-]*" if target == "go" else "[a-z][a-z0-9_]*", package):
        raise Refusal(f"the package name {package!r} must be lower-case letters, digits and _")
    if _GO_TAKEN.fullmatch(package) if target == "go" else package in _PYTHON_TAKEN:
        raise Refusal(f"the package name {package!r} is taken in {target}; choose another")
    return package
