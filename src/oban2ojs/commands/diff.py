"""`diff`: what `convert` would change. Writes nothing."""

import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from oban2ojs.commands import console
from oban2ojs.commands.convert import finish, left_alone
from oban2ojs.commands.reading import exit_status, read
from oban2ojs.conversion import Conversion, prepare
from oban2ojs.model.findings import Refusal
from oban2ojs.pipeline import Analysis, Target
from oban2ojs.report import side_by_side
from oban2ojs.workspace.patch import patch_lines

_COLOURS = {b"+": b"\x1b[32m", b"-": b"\x1b[31m", b"@": b"\x1b[36m"}


def run(
    path: Path,
    files: Sequence[Path],
    env: str,
    target: Target,
    out: Path | None,
    package: str | None,
    *,
    beside: bool,
    force: bool,
) -> int:
    if beside and target == "elixir":
        raise Refusal("--side-by-side shows Python or Go beside the Elixir")
    analysis = read(path, env)
    chosen = {_source_path(file, analysis) for file in files}
    with console.progress("Converting"):
        # A translation can be shown whatever the folder holds.
        conversion = prepare(analysis, target, out, package, force=force or beside)
    if beside:
        _show_workers(analysis, conversion, chosen)
        return exit_status(conversion.analysis)
    if conversion.waits_for:
        return left_alone(conversion)
    _show_patch(conversion, chosen)
    return finish(conversion)


def _source_path(file: Path, analysis: Analysis) -> str:
    """A file may be named from the application's root or from the current folder."""
    known = {source.path for source in analysis.survey.sources.files}
    root = analysis.root.resolve()
    for real in ((root / file).resolve(), file.resolve()):
        if real.is_relative_to(root) and real.relative_to(root).as_posix() in known:
            return real.relative_to(root).as_posix()
    raise Refusal(f"{file} is not one of the Elixir files read from {analysis.path}")


def _show_patch(conversion: Conversion, chosen: set[str]) -> None:
    changes = conversion.changes.visible()
    if chosen:
        changes = [change for change in changes if chosen & {change.path, *change.sources}]
    lines = patch_lines(changes)
    sys.stdout.buffer.writelines(map(_coloured, lines) if console.colour() else lines)
    if not changes:
        console.status("nothing would change")


def _coloured(line: bytes) -> bytes:
    start = _COLOURS.get(line[:1])
    return start + line.rstrip(b"\r\n") + b"\x1b[0m\n" if start else line


def _show_workers(analysis: Analysis, conversion: Conversion, chosen: set[str]) -> None:
    sources = {source.path: source for source in analysis.survey.sources.files}
    width = shutil.get_terminal_size((200, 50)).columns
    for file in conversion.output.files:
        job = analysis.survey.plan.jobs.get(file.worker or "")
        if job and (not chosen or job.span.file in chosen):
            elixir = sources[job.span.file].lines(job.span.line, job.span.end_line)
            left, right = (job.span.file, *elixir), (file.path, *file.text.splitlines())
            console.result(side_by_side.render(left, right, width))
