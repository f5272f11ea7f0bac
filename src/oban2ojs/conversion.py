"""Converting into a folder that may hold an earlier run and the user's edits."""

import keyword
import re
import sys
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from oban2ojs import __version__
from oban2ojs.model import memory
from oban2ojs.model.files import Owner
from oban2ojs.model.findings import Refusal
from oban2ojs.model.naming import snake
from oban2ojs.model.oban import Application
from oban2ojs.model.progress import Progress
from oban2ojs.oban.project import application_name
from oban2ojs.pipeline import (
    Analysis,
    Output,
    Target,
    Written,
    analyse,
    generate,
    places,
    port_places,
    with_files_checked,
)
from oban2ojs.workspace import manifest, writing
from oban2ojs.workspace.changes import Changes
from oban2ojs.workspace.folder import Folder
from oban2ojs.workspace.manifest import Manifest, Origin, source_digests
from oban2ojs.workspace.origin import current_origin, difference, earlier_origin, other_bridge
from oban2ojs.workspace.pins import Drift, settle_types
from oban2ojs.workspace.port_names import settle_port_names
from oban2ojs.workspace.progress import read_progress
from oban2ojs.workspace.reconcile import reconcile
from oban2ojs.workspace.written_ports import written_ports

_SUFFIXES = {"python": ".py", "go": ".go"}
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
    analysis: Analysis
    target: Target
    package: str
    folder: Folder
    output: Output
    changes: Changes
    # Files that the project may have been made from and that cannot be read now. While there are
    # any, nothing changes: one file can hold workers, the crontab or a macro that all of them use.
    waits_for: tuple[str, ...] = ()
    drifts: tuple[Drift, ...] = ()  # signatures that are kept for written code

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
    retyped: Collection[str] = (),
) -> Conversion:
    """Works out every change. Nothing is written until `Conversion.write`."""
    root = _output_folder(analysis, target, out)
    with writing.locked(root):
        folder = Folder(root)
        package = _package(analysis, target, package, folder)
        analysis = analysis if target == "elixir" else _with_written_ports(analysis, folder)
        analysis, waits_for = _newly_unread(analysis, target, folder)
        if not (force or waits_for):
            _refuse_other_input(analysis, target, folder)
        program, ports = settle_port_names(analysis.survey.program, folder)
        analysis = replace(analysis, survey=replace(analysis.survey, program=program))
        settled = None
        if target != "elixir":
            where = places(analysis.survey, target, package)
            settled = settle_types(program, folder, where, retyped)
            program = settled.program
            memory.release()
        typed = replace(analysis, survey=replace(analysis.survey, program=program))
        output = _generate(typed, target, package, folder)
        if waits_for:
            return Conversion(analysis, target, package, folder, output, Changes(), waits_for)
        ports = {} if target == "elixir" else ports
        record = Manifest(
            target,
            package,
            ports,
            {},
            _origin(analysis, target),
            __version__,
            settled and settled.types,
        )
        digests = source_digests(analysis.survey)
        changes = reconcile(output.files, folder, record, digests, force=force, reviewed=reviewed)
    drifts = tuple(settled.drifts if settled else ())
    return Conversion(analysis, target, package, folder, output, changes, drifts=drifts)


def written_in(root: Path) -> frozenset[str]:
    """The ports that the project in this folder holds on to. Give them to `analyse`."""
    with writing.locked(root):
        return _written(Folder(root))


def _written(folder: Folder) -> frozenset[str]:
    record = folder.manifest
    if record is None or record.target == "elixir":
        return frozenset()
    return written_ports(folder, partial(port_places, target=record.target, package=record.package))


def _with_written_ports(analysis: Analysis, folder: Folder) -> Analysis:
    """A written port wins even if `analyse` was not told of it. That takes a second reading."""
    written = _written(folder)
    if written == analysis.written:
        return analysis
    return analyse(analysis.path, analysis.survey.env, written=lambda _: written)


def projects_near(path: Path, app: Application) -> Iterator[Path]:
    """The application's projects: in the current folder, one below that, or one below `path`."""
    below = (file.parent for at in (Path(), path) for file in sorted(at.glob(f"*/{manifest.NAME}")))
    workers = {worker.module for worker in app.workers}
    for root in (Path(), *below):
        folder = Folder(root)
        handlers = (at for at, one in folder.entries.items() if one.worker in workers)
        if any(folder.read(at) is not None for at in handlers):
            yield root


def written_for(path: Path, target: Target, out: Path | None) -> Written:
    """For a conversion with these arguments. The bridge answers the projects that lie close by."""
    if target != "elixir":
        return lambda _: written_in(out or _default_folder(target))
    home = path if path.is_dir() else path.parent
    return lambda app: frozenset[str]().union(*map(written_in, projects_near(home, app)))


def _default_folder(target: Target) -> Path:
    return Path(f"ojs-{target}")


def progress(analysis: Analysis, root: Path) -> Progress | None:
    """How far the user has come. None unless `root` holds a generated Python or Go project."""
    folder = Folder(root)
    record = folder.manifest
    if record is None or record.target == "elixir":
        return None
    analysis = _with_written_ports(analysis, folder)
    survey = replace(analysis.survey, program=settle_port_names(analysis.survey.program, folder)[0])
    return read_progress(folder, survey, places(survey, record.target, record.package))


def other_input(analysis: Analysis, target: str, folder: Folder) -> str | None:
    """Says so if the folder's project was made from another PATH or environment."""
    earlier, now = earlier_origin(folder), _origin(analysis, target)
    cause = earlier and difference(earlier, now, analysis.path, analysis.survey)
    return f"the project in {folder.root} was made {cause}" if cause else None


def _origin(analysis: Analysis, target: str) -> Origin:
    survey = analysis.survey
    # The folder's name differs between checkouts, so it must not stand in for the application's.
    name = application_name(replace(survey.sources, name=""), list(survey.app.instances))
    return current_origin(analysis.path, survey, name or None, target)


def _newly_unread(
    analysis: Analysis, target: Target, folder: Folder
) -> tuple[Analysis, tuple[str, ...]]:
    earlier, now = earlier_origin(folder), _origin(analysis, target)
    if earlier is None:
        return analysis, ()
    # A worker or file that is gone may only have a syntax error, so parse the earlier sources.
    if {*earlier.workers, *earlier.sources} - {*now.workers, *now.sources}:
        analysis = with_files_checked(analysis, earlier.sources)
    unread = analysis.survey.app.unread_files
    return analysis, tuple(path for path in unread if path not in earlier.unread)


def _refuse_other_input(analysis: Analysis, target: Target, folder: Folder) -> None:
    cause = other_input(analysis, target, folder)
    first_bridge = target == "elixir" and folder.manifest is None
    if first_bridge and (home := other_bridge(analysis.path, analysis.survey)):
        cause = f"the bridge was made from {home}, and this run reads {analysis.path}"
    if cause:
        raise Refusal(f"nothing written: {cause} (--force overrides)")


def _generate(analysis: Analysis, target: Target, package: str, folder: Folder) -> Output:
    paths = folder.sources(_SUFFIXES[target]) if target in _SUFFIXES else []
    kept = frozenset(path for path in paths if not folder.untouched(path))
    output = generate(analysis, target, package, {path: folder.text(path) for path in paths}, kept)
    edited = {file.path for file in output.files if file.owner is Owner.APPLICATION}
    for source in analysis.survey.sources.files:
        if source.path in edited and folder.read(source.path) != source.data:
            raise writing.Overtaken(source.path)
    return output


def _output_folder(analysis: Analysis, target: Target, out: Path | None) -> Path:
    if target != "elixir":
        return out or _default_folder(target)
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
