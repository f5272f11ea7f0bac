"""`diff`: what `convert` would change. Writes nothing."""

import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from oban2ojs.commands import console
from oban2ojs.commands.convert import finish, left_alone
from oban2ojs.commands.reading import exit_status, read
from oban2ojs.conversion import Conversion, prepare, written_for
from oban2ojs.model.files import OutputFile
from oban2ojs.model.findings import Refusal
from oban2ojs.model.source import Span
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
    analysis = read(path, env, written_for(path, target, out))
    chosen = {_source_path(file, analysis) for file in files}
    with console.progress("Converting"):
        # A translation can be shown whatever the folder holds.
        conversion = prepare(analysis, target, out, package, force=force or beside)
    if beside:
        _show_modules(analysis, conversion, chosen)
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


def _show_modules(analysis: Analysis, conversion: Conversion, chosen: set[str]) -> None:
    sources = {source.path: source for source in analysis.survey.sources.files}
    width = shutil.get_terminal_size((200, 50)).columns
    for file in conversion.output.files:
        spans = _spans(analysis, file)
        if spans and (not chosen or chosen.intersection(span.file for span in spans)):
            parts = [(*sources[one.file].lines(one.line, one.end_line), "") for one in spans]
            elixir = [line for part in parts for line in part][:-1]
            left, right = (spans[0].file, *elixir), (file.path, *file.text.splitlines())
            console.result(side_by_side.render(left, right, width))


def _spans(analysis: Analysis, file: OutputFile) -> list[Span]:
    """A worker is shown whole, and of a shared module only what is translated."""
    survey = analysis.survey
    if file.module:
        return list(
            dict.fromkeys(one.span for one in survey.program.modules[file.module].functions)
        )
    return [survey.plan.jobs[file.worker].span] if file.worker else []
