"""The library's entry point: from an application's source to findings and generated files."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from oban2ojs.config import Config
from oban2ojs.elixir.index import Index
from oban2ojs.ir import Pins
from oban2ojs.link.program import translate
from oban2ojs.mapping.plan import build_plan
from oban2ojs.model.bridge import ManualStep
from oban2ojs.model.files import OutputFile
from oban2ojs.model.findings import Finding, Note, Refusal
from oban2ojs.model.oban import Application
from oban2ojs.model.progress import Place, Places
from oban2ojs.model.source import Span
from oban2ojs.oban.application import read_application
from oban2ojs.rules.run import check
from oban2ojs.survey import Survey
from oban2ojs.workspace.discovery import discover, load_config
from oban2ojs.workspace.manifest import PortNames

Target = Literal["python", "go", "elixir"]
# Gives the labels of the ports that must stay ports: see `conversion.written_in`.
Written = Callable[[Application], frozenset[str]]


@dataclass(frozen=True, slots=True)
class Analysis:
    path: Path
    config: Config
    survey: Survey
    findings: tuple[Finding, ...]
    written: frozenset[str] = frozenset()  # the ports that were to stay ports

    @property
    def root(self) -> Path:
        """The folder that every reported path is relative to."""
        return self.path if self.path.is_dir() else self.path.parent


@dataclass(frozen=True, slots=True)
class Output:
    files: tuple[OutputFile, ...]
    manual_steps: tuple[ManualStep, ...] = ()


def analyse(
    path: Path | str, env: str = "prod", *, written: Written | None = None, follows: bool = True
) -> Analysis:
    """Reads the application at `path`. Raises Refusal if there is nothing to read.

    Without `follows`, only the workers are translated, which is quicker.
    """
    path = Path(path)
    config = load_config(path)
    sources = discover(path, config)
    index = Index(sources.files, env)
    app = read_application(sources, index, config)
    if not (app.workers or app.inserts or app.cron or app.instances or app.unread_files):
        raise Refusal(f"found no Oban worker, insert or configuration in {path}")
    held = written(app) if written else frozenset()
    program = translate(index, app, written=held, follows=follows)
    # Translating opens more files: those with the structs, imports and ports that handlers use.
    app = _with_failures(app, index)
    survey = Survey(sources, app, program, build_plan(app, config), env)
    return Analysis(path, config, survey, check(survey, config), held)


def with_files_checked(analysis: Analysis, paths: Iterable[str]) -> Analysis:
    """Also parses these files and the macros that they use, which damage may have hidden."""
    survey = analysis.survey
    index = Index(survey.sources.files, survey.env)
    for path in sorted(index.files.keys() & paths):
        index.modules_in(path)
    return replace(analysis, survey=replace(survey, app=_with_failures(survey.app, index)))


def _with_failures(app: Application, index: Index) -> Application:
    notes = [
        Note("unreadable_file", Span(path, one.line, one.line), f"cannot read {path}: {one}")
        for path, one in sorted(index.failures.items())
        if path not in app.unread_files
    ]
    unread = tuple(sorted({*app.unread_files, *index.failures}))
    return replace(app, notes=(*notes, *app.notes), unread_files=unread)


def generate(
    analysis: Analysis,
    target: Target,
    package: str,
    on_disk: Mapping[str, str] | None = None,
    kept: frozenset[str] = frozenset(),
) -> Output:
    """The files of one target. Writes nothing.

    `on_disk` is the code of an earlier run and `kept` the part that the user has written, which
    must go on working.
    """
    # Each target is imported on demand, to keep `scan` and `lint` quick.
    survey = analysis.survey
    if target == "elixir":
        from oban2ojs.emit.elixir.project import render

        bridge = render(survey)
        return Output(tuple(bridge.files), tuple(bridge.notes))
    survey = replace(survey, program=survey.program.typed(Pins()))
    if target == "python":
        from oban2ojs.emit.python import project as python_project
        from oban2ojs.workspace.formatting import format_python

        files = format_python(
            list(map(_whole, python_project.render(survey, package, on_disk or {}, kept)))
        )
    else:
        from oban2ojs.emit.go import project as go_project

        files = go_project.render(survey, package, on_disk or {}, kept)
    return Output((*files, _migration_report(analysis)))


def _whole(file: OutputFile) -> OutputFile:
    if not file.left:
        return file
    # libcst takes longer to import than most conversions take to run.
    from oban2ojs.workspace.python_stubs import add_stubs

    text = add_stubs(file.text.encode(), file.left.encode(), whole=True).decode()
    return replace(file, text=text)


def port_places(names: PortNames, target: str, package: str) -> dict[str, Place]:
    """Where a generated project has the ports that its manifest names."""
    if target == "python":
        from oban2ojs.emit.python import project as python_project

        return python_project.port_places(names, package)
    from oban2ojs.emit.go import ports as go_ports

    return go_ports.port_places(names)


def places(survey: Survey, target: str, package: str) -> Places:
    """Where a generated project has its ports and handlers."""
    if target == "python":
        from oban2ojs.emit.python import project as python_project

        return python_project.places(survey, package)
    from oban2ojs.emit.go import project as go_project

    return go_project.places(survey)


def _migration_report(analysis: Analysis) -> OutputFile:
    from oban2ojs.report import migration
    from oban2ojs.rules.run.catalog import all_rules

    text = migration.render(analysis.survey, analysis.findings, all_rules())
    return OutputFile("MIGRATION_REPORT.md", text)
