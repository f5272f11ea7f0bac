"""Formats generated Python with the pinned ruff, so that every machine gets the same bytes."""

import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ruff import find_ruff_bin

from oban2ojs.model.files import OutputFile
from oban2ojs.model.findings import Refusal

_OPTIONS = ("--isolated", "--no-cache", "--line-length=100", "--target-version=py311")


def format_python(files: Sequence[OutputFile]) -> list[OutputFile]:
    """One run over a staging folder: a process for each file costs many times as much."""
    with tempfile.TemporaryDirectory(prefix="oban2ojs-") as staging:
        staged = {
            file.path: Path(staging, file.path.replace("/", "-"))
            for file in files
            if file.path.endswith(".py")
        }
        for file in files:
            if file.path in staged:
                staged[file.path].write_bytes(file.text.encode())
        done = subprocess.run(
            [find_ruff_bin(), "format", *_OPTIONS, "--no-respect-gitignore", "."],
            cwd=staging,
            capture_output=True,
            encoding="utf-8",
        )
        if done.returncode:
            cause = done.stderr.strip().partition("\n")[0]
            raise Refusal(f"the generated Python could not be formatted: {cause}")
        return [
            replace(file, text=staged[file.path].read_bytes().decode())
            if file.path in staged
            else file
            for file in files
        ]
