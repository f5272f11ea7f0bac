"""Takes one application through every command, and checks what comes out."""

import json
import shutil
import signal
import sys
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from ruff import find_ruff_bin

from oban2ojs.conversion import prepare
from oban2ojs.model.quotes import SourceLines
from oban2ojs.pipeline import analyse
from oban2ojs.report import github, lint_json, lint_text, sarif, scan_json, scan_text
from oban2ojs.report.checklist import html_page, markdown_page
from oban2ojs.report.checklist.build import build_checklist
from oban2ojs.report.checklist.situation import Project, Situation
from oban2ojs.report.checklist.ticks import Saved
from oban2ojs.rules.run.catalog import all_rules
from tests.fuzz.seeds import is_config
from tests.support.projects import run, write_app

# With it, no application is refused for having nothing to convert.
_ANCHOR = "defmodule Anchor do\n  use Oban.Worker\n  def perform(_job), do: :ok\nend\n"
_IMPORT_ALL = """
import importlib, pathlib
for path in sorted(pathlib.Path().rglob("*.py")):
    if path.parts[0] == "tests" or path.stem in ("__main__", "transport"):
        compile(path.read_bytes(), path, "exec")
    else:
        importlib.import_module(".".join(path.with_suffix("").parts).removesuffix(".__init__"))
"""
TARGETS = ("python", "go")


def check(mutants, folder, vet):
    """Raises at the first fault. `mutants` is {number: text}. Counts how far they got."""
    shutil.rmtree(folder, ignore_errors=True)
    paths = {
        f"config/n{number}.exs" if is_config(text) else f"lib/n{number}.ex": text
        for number, text in mutants.items()
    }
    imports = [f'import_config "{path[7:]}"\n' for path in paths if path.startswith("config/")]
    fixed = {"lib/anchor.ex": _ANCHOR, "config/config.exs": "".join(["import Config\n", *imports])}
    app = write_app(folder / "app", paths | fixed)
    with _time_limit(10 + len(mutants) / 5):
        analysis = analyse(app)
        _report(analysis)
        outputs = {target: _convert(analysis, target, folder) for target in TARGETS}
    assert {path.name for path in folder.iterdir()} == {"app", *TARGETS}, "wrote outside --out"

    _check_python(folder / "python")
    _check_go(folder / "go", vet)

    counts = Counter(inputs=len(paths))
    counts["readable"] = len(paths.keys() - set(analysis.survey.app.unread_files))
    for target, files in outputs.items():
        printed = {source for file in files for source in file.sources}
        handlers = {source for file in files if file.worker for source in file.sources}
        counts[f"printed as {target}"] = len(paths.keys() & printed)
        counts[f"with a {target} handler"] = len(paths.keys() & handlers)
    counts["vetted"] = counts["printed as go"] if vet else 0
    return counts


@contextmanager
def _time_limit(seconds):
    """Counts processor time, so that a busy machine is not taken for a hang."""

    def stop(*_):
        raise TimeoutError(f"still running after {seconds} s")

    earlier = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, earlier)


def _report(analysis):
    survey, findings, rules = analysis.survey, analysis.findings, all_rules()
    project = Project("app", "out", "python", "jobs", None)
    checklist = build_checklist(Situation(survey, findings, project))
    for text in (
        scan_text.render(survey, findings, False),
        lint_text.render(findings, rules, SourceLines(survey.sources), colour=False, verbose=True),
        github.render(findings, rules, ""),
        markdown_page.render(checklist, Saved()),
        html_page.render(checklist, Saved(), survey, {}),
    ):
        text.encode()
    for text in (
        scan_json.render(survey, findings),
        lint_json.render(findings),
        sarif.render(findings, rules, ""),
    ):
        json.loads(text.encode(), parse_constant=_not_json)


def _not_json(constant):
    raise ValueError(f"{constant} is not JSON")


def _convert(analysis, target, folder):
    conversion = prepare(analysis, target, folder / target, "jobs")
    paths = [file.path for file in conversion.output.files]
    assert len({path.lower() for path in paths}) == len(paths), "two files share a path"
    conversion.write()
    return conversion.output.files


def _check_python(project):
    run(sys.executable, "-B", "-c", _IMPORT_ALL, cwd=project)
    # Python itself finds an undefined name only when the line runs.
    names = ("--select=F821,F823", "--output-format=concise")
    run(find_ruff_bin(), "check", "--isolated", "--no-cache", *names, cwd=project)


def _check_go(project, vet):
    formatting = run("gofmt", "-l", ".", cwd=project).stdout
    assert not formatting, f"gofmt would change {formatting}"
    everything = ("-tags=nosdk", "./...")
    if vet:
        run("go", "vet", "-trimpath", "-gcflags=jobs/...=-N -l", *everything, cwd=project)
    else:
        fields = "-json=ImportPath,Dir,GoFiles,TestGoFiles,XTestGoFiles,Standard,DepOnly"
        packages = run("go", "list", "-deps", fields, *everything, cwd=project).stdout
        run("go", "run", Path(__file__).with_name("typecheck.go"), stdin=packages)
