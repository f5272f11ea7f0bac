"""The patch on the public applications."""

import shutil
import subprocess

import pytest

from tests.bridge.standalone import NO_OBAN, bridge_files
from tests.support.projects import CORPUS_APPS, corpus_app, need, oban2ojs, run, scan

pytestmark = pytest.mark.live
PARSE = "for path <- System.argv(), do: Code.string_to_quoted!(File.read!(path), file: path)"


def facts(app):
    """An added line of config moves the lines below it."""
    found = scan(app)
    return {
        kind: [item | {"line": 0} for item in found[kind]]
        for kind in ("workers", "inserts", "cron")
    }


@pytest.mark.parametrize("name", CORPUS_APPS)
def test_the_patch_applies_parses_and_changes_no_fact(tmp_path, name):
    need("elixir", "git")
    app = shutil.copytree(corpus_app(name), tmp_path / name, symlinks=True)
    before = facts(app)
    patch = oban2ojs("diff", app, "--target", "elixir", check=False).stdout
    subprocess.run(["git", "apply", "-"], cwd=app, input=patch.encode(), check=True)

    touched = [line[6:] for line in patch.splitlines() if line.startswith("+++ b/")]
    elixir = [path for path in touched if path.endswith((".ex", ".exs"))]
    assert bridge_files(app)
    run("elixir", "-e", PARSE, "--", *elixir, cwd=app, env=NO_OBAN)
    run("mix", "format", "--check-formatted", *bridge_files(app), cwd=tmp_path, env=NO_OBAN)
    assert facts(app) == before
    assert oban2ojs("diff", app, "--target", "elixir", check=False).stdout == ""
