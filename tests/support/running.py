"""A converted application whose commands need no server, in either language."""

import json
from contextlib import contextmanager

import pytest

from tests.support.projects import command_line, convert, run

LANGUAGES = ["python", pytest.param("go", marks=pytest.mark.toolchain)]


class Project:
    def __init__(self, app, target, folder):
        self.target = target
        self.folder = convert(app, target, folder)
        self._command = None

    @contextmanager
    def holding(self, path, text):
        """Gives one file another text for a while."""
        file = self.folder / path
        before, self._command = file.read_bytes(), None
        file.write_text(text, encoding="utf-8")
        try:
            yield
        finally:
            file.write_bytes(before)
            self._command = None

    @property
    def command(self):
        self._command = self._command or command_line(self.folder, self.target)
        return self._command

    def cli(self, *arguments, env=None):
        return run(*self.command, *arguments, cwd=self.folder, env=env, check=False)

    def run(self, job_type, args=None, env=None):
        done = self.cli("run", job_type, json.dumps(args or {}), env=env)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout.splitlines()[-1])

    def status(self, env=None):
        rows = json.loads(self.cli("status", "--format", "json", env=env).stdout)["job_types"]
        return {row["type"]: row for row in rows}

    def waiting(self, env=None):
        """What each job type that is not ready waits for."""
        return {
            name: row["waits_for"] for name, row in self.status(env).items() if not row["ready"]
        }
