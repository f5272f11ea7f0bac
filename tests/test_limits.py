"""Input past a limit is refused cheaply, by the whole command."""

import resource
import subprocess
import sys

import pytest

from tests.reading.apps import worker
from tests.support.projects import write_app

GIGABYTE = 2**30
EXCESS = {
    "size": "[" + "1," * 10_000_000 + "1]",
    "depth": "[" * 100_000 + "]" * 100_000,
    "pipe": "1" + " |> f()" * 70_000,
}


def convert_under_a_cap(app, out):
    """The finished command, and the CPU seconds that it took."""
    command = [sys.executable, "-m", "oban2ojs", "convert", app, "--target", "go", "--out", out]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(
        command,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (GIGABYTE, GIGABYTE)),
        capture_output=True,
        text=True,
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return done, after.ru_utime - before.ru_utime


@pytest.mark.parametrize("kind", EXCESS)
def test_the_file_is_refused_by_name_and_the_rest_converts(tmp_path, kind):
    app = write_app(tmp_path / "app", {"lib/good.ex": worker("Good")})
    _, usual = convert_under_a_cap(app, tmp_path / "without")
    write_app(app, {"lib/bad.ex": worker(body=f"def perform(_), do: {EXCESS[kind]}")})
    done, seconds = convert_under_a_cap(app, tmp_path / "out")
    assert done.returncode == 1
    assert "lib/bad.ex" in done.stderr and "limit" in done.stderr
    assert (tmp_path / "out/internal/handlers/good_handler.go").exists()
    assert seconds - usual < 1
