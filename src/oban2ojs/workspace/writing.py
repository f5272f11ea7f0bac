"""Writes a set of changes so that stopping at any point leaves every file whole."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from oban2ojs.model.findings import Refusal
from oban2ojs.workspace.changes import Change, Changes
from oban2ojs.workspace.folder import Folder

_STAGING = ".oban2ojs-staging"


def apply(changes: Changes, folder: Folder) -> None:
    """Stages every file first, so that a full or read-only disk changes nothing.

    The journal goes in before the files and the manifest after them, so a later run can tell
    whichever text it finds from an edit.
    """
    steps = changes.steps()
    # A fixed name, so that the next run clears what a killed one left.
    staging = folder.locate(".") / _STAGING
    try:
        shutil.rmtree(staging, ignore_errors=True)
        for number, step in enumerate(steps):
            _stage(step, folder.locate(step.path), staging / str(number))
        _refuse_if_changed(changes.files, folder)
        for number, step in enumerate(steps):
            if step.after is None:
                _remove(folder.locate(step.path), folder)
            else:
                os.replace(staging / str(number), folder.locate(step.path))
    except OSError as error:
        raise Refusal(f"cannot write to {folder.root}: {error.strerror}") from error
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def write_file(path: Path, text: str) -> None:
    """Replaces one file whole."""
    real = path.resolve()
    temporary = real.with_name(f".{real.name}.new")
    try:
        _stage(Change(path.name, None, text.encode(), precious=True), real, temporary)
        os.replace(temporary, real)
    finally:
        with suppress(OSError):
            temporary.unlink()


def _stage(step: Change, path: Path, temporary: Path) -> None:
    if step.after is None:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary.parent.mkdir(exist_ok=True)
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
