"""Converting one worker and running what was printed."""

import json
import sys

from oban2ojs import pipeline
from tests.support.projects import keeping, run, write_app


class Printed:
    def __init__(self, folder, body, use="Oban.Worker", others="", ports=()):
        source = f"defmodule Demo do\n  use {use}\n\n{body}\nend\n\n{others}"
        app = write_app(folder / "app", {"mix.exs": "", "lib/demo.ex": source} | keeping(*ports))
        files = pipeline.generate(pipeline.analyse(app), "python", "jobs").files
        self.project = write_app(folder / "out", {file.path: file.text for file in files})

    def text(self, path="handlers/demo.py"):
        return (self.project / "jobs" / path).read_text(encoding="utf-8")

    def edit(self, path, old, new):
        assert old in self.text(path)
        write_app(self.project / "jobs", {path: self.text(path).replace(old, new)})

    def command(self, args):
        command = (sys.executable, "-m", "jobs", "run", "demo", json.dumps(args))
        return run(*command, cwd=self.project, check=False)

    def run(self, args=None):
        return json.loads(self.command(args or {}).stdout.splitlines()[-1])


def assert_clean(project, types=True):
    """Passes the default checks of ruff and mypy."""
    tool = (sys.executable, "-m")
    run(*tool, "ruff", "check", "--no-cache", "--extend-select", "I", cwd=project)
    run(*tool, "ruff", "format", "--no-cache", "--check", cwd=project)
    if types:
        run(*tool, "mypy", ".", cwd=project)
