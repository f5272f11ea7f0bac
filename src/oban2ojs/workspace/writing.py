"""Writes a set of changes so that stopping at any point leaves every file whole."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from oban2ojs.model.findings import Refusal
from oban2ojs.workspace.changes import Change, Changes
from oban2ojs.workspace.folder import Folder


def apply(changes: Changes, folder: Folder) -> None:
    """Stages every file first, so that a full or read-only disk changes nothing.

    The journal goes in before the files and the manifest after them, so a later run can tell
    whichever text it finds from an edit.
    """
    steps = changes.steps()
    staged: list[Path] = []
    try:
        for number, step in enumerate(steps):
            staged.append(_staging_path(folder.locate(step.path), number == 0))
            _stage(step, folder.locate(step.path), staged[-1])
        _refuse_if_changed(changes.files, folder)
        for step, temporary in zip(steps, staged, strict=True):
            if step.after is None:
                _remove(folder.locate(step.path), folder)
            else:
                os.replace(temporary, folder.locate(step.path))
    finally:
        for temporary in staged:
            with suppress(OSError):
                temporary.unlink()


def write_file(path: Path, text: str) -> None:
    """Replaces one file whole."""
    real = path.resolve()
    temporary = _staging_path(real)
    try:
        _stage(Change(path.name, None, text.encode(), precious=True), real, temporary)
        os.replace(temporary, real)
    finally:
        with suppress(OSError):
            temporary.unlink()


def _staging_path(path: Path, first: bool = False) -> Path:
    # A fixed name, so that the next run overwrites what a killed one left. Go and Python skip it.
    return path.with_name(f".{path.name}.{'first' if first else 'new'}")


def _stage(step: Change, path: Path, temporary: Path) -> None:
    if step.after is None:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary.unlink(missing_ok=True)
    with temporary.open("xb") as file:
        file.write(step.after)
        if step.precious:
            file.flush()
            os.fsync(file.fileno())
    if path.exists():
        shutil.copymode(path, temporary)


def _refuse_if_changed(changes: Sequence[Change], folder: Folder) -> None:
    for change in changes:
        path = folder.locate(change.path)
        if (path.read_bytes() if path.exists() else None) != change.before:
            raise Refusal(f"{change.path} changed during the run, so nothing was written")


def _remove(path: Path, folder: Folder) -> None:
    path.unlink()
    with suppress(OSError):
        for parent in path.relative_to(folder.locate(".")).parents[:-1]:
            folder.locate(parent.as_posix()).rmdir()
