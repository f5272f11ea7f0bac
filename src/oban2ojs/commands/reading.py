"""The start and the end that every command shares."""

from pathlib import Path

from oban2ojs.commands import console
from oban2ojs.pipeline import Analysis, Written, analyse


def read(path: Path, env: str, written: Written | None = None, *, follows: bool = True) -> Analysis:
    with console.progress(f"Reading {path}"):
        return analyse(path, env, written=written, follows=follows)


def exit_status(analysis: Analysis) -> int:
    """1, with the causes on stderr, if a file that may hold Oban code could not be read."""
    unread = analysis.survey.app.unread_files
    for note in analysis.survey.app.notes:
        if note.span.file in unread:
            console.status(f"error: {note.span.file}:{note.span.line}: {note.message}")
    return 1 if unread else 0
