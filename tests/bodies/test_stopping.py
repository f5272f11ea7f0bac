"""A job that times out stops computing, as when Oban kills its process."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from oban2ojs.pipeline import analyse, generate
from tests.emit_go.building import assert_clean
from tests.support.projects import run, write_app
from tests.support.running import LANGUAGES, Project

HERE = Path(__file__).with_name("stopping")
SOURCE = HERE / "endless.ex"
KINDS = [kind for kind in re.findall(r'defp run\("(\w+)"', SOURCE.read_text()) if kind != "ends"]


@pytest.fixture(scope="module", params=LANGUAGES)
def project(request, tmp_path_factory):
    return Project(SOURCE, request.param, tmp_path_factory.mktemp("stopping") / "out")


def test_every_endless_job_stops_and_runs_no_rescue_or_after(project):
    if project.target == "go":
        assert_clean(project.folder)
        write_app(project.folder, {"cmd/driver/main.go": (HERE / "main.go").read_bytes()})
        command = ["go", "run", "-tags", "nosdk", "./cmd/driver"]
    else:
        command = [sys.executable, shutil.copy(HERE / "driver.py", project.folder)]
    done = run(*command, *KINDS, cwd=project.folder, timeout=180)
    assert done.stdout.splitlines() == [f"{kind} Oban.TimeoutError" for kind in KINDS]
    assert done.stderr == ""


def test_code_that_can_be_stopped_gives_the_same_values(project):
    ended = project.run("endless", {"kind": "ends", "n": 0})
    assert ended["result"] == ["pong", True, 200_000 * 200_001 // 2]


def test_code_that_cannot_run_long_has_no_check():
    files = generate(analyse(SOURCE), "go", "jobs").files
    [handler] = [file.text for file in files if file.worker == "Brief"]
    assert "Stop" not in handler
