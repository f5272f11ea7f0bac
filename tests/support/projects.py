"""Writing small applications, converting them, and running what comes out."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.paths import ORACLE, OUTSIDE, SHARED


def write_app(root, files):
    """Writes {relative path: text or bytes} under `root`."""
    for name, content in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path(root)


def configure(app, settings):
    """Adds to the application's oban2ojs.toml. Keys outside any table must come first."""
    path = Path(app, "oban2ojs.toml")
    path.write_text(f"{settings}\n{path.read_text()}")


def keeping(*names):
    """For `write_app`: the file that makes ports of these modules and functions."""
    return {"oban2ojs.toml": f"[functions]\nport = {json.dumps(names)}\n"}


def tree(root):
    files = (path for path in root.rglob("*") if path.is_file())
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in files}


def run(*command, cwd=None, env=None, check=True, timeout=600, stdin=None):
    done = subprocess.run(
        [str(part) for part in command],
        cwd=cwd,
        env={**os.environ, **(env or {})},
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=timeout,
    )
    assert not check or done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    return done


def oban2ojs(*arguments, **options):
    return run(sys.executable, "-m", "oban2ojs", *arguments, **options)


def scan(app, *arguments):
    return json.loads(oban2ojs("scan", app, "--format", "json", *arguments, check=False).stdout)


def convert(app, target, out, package="jobs"):
    oban2ojs("convert", app, "--target", target, "--out", out, "--package", package)
    return Path(out)


def command_line(project, target, package="jobs", sdk=False):
    """The generated project's command, to be run with `cwd=project`. Go is built first."""
    if target == "python":
        return [sys.executable, "-m", package]
    need("go")
    binary = Path(project).with_name(f"{Path(project).name}.bin")
    tags = [] if sdk else ["-tags", "nosdk"]
    run("go", "build", *tags, "-o", binary, f"./cmd/{package}", cwd=project)
    return [str(binary)]


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")


def shared(relative):
    """Outside material, for a live test. Call it inside the test or a fixture."""
    assert relative.split("/")[0] in OUTSIDE, "the project's own inputs belong in tests/"
    if not (SHARED / relative).exists():
        pytest.skip(f"../shared/{relative} is missing")
    return SHARED / relative


def oracle_cases(name):
    return json.loads((ORACLE / f"{name}.json").read_bytes())["cases"]


CORPUS_APPS = (
    "changelog.com", "epi-contacts", "firezone", "hexpm", "keila", "mobilizon", "operately",
    "pinchflat", "pleroma", "sanbase2", "transport-site",
)  # fmt: skip


def corpus_app(name):
    if "OBAN2OJS_CORPUS" not in os.environ:
        pytest.skip("OBAN2OJS_CORPUS is not set")
    return Path(os.environ["OBAN2OJS_CORPUS"], name)
