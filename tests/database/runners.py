"""One process for each language, which runs a case whenever it is asked to."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from decimal import Decimal
from pathlib import Path

import pytest

from oban2ojs import conversion
from tests.database.answers import answer
from tests.database.server import connect, database
from tests.database.snapshots import Tables
from tests.support.projects import need, run, write_app

DRIVERS = Path(__file__).with_name("drivers")
_REPLY = "\x1ereply "  # handlers can print too
_PATIENCE = 300  # seconds, with the application's compilation on a busy machine


class Runner:
    def __init__(self, command, cwd, env=None):
        self._command, self._cwd, self._env = list(map(str, command)), cwd, env or {}
        self._process = self._log = None

    def answers(self, server, app, requests, beside=None):
        """Runs each (case, request) from the seed's rows. Gives (answer, what explains it).

        `beside` starts what else is to use the database, and gives the variables that lead to it.
        """
        found = []
        with database(server, app.ddl, app.template) as url, connect(url) as connection:
            tables = Tables(connection, app.seed)
            self._env |= beside(url) if beside else {}
            try:
                for case, request in requests:
                    if not self._process:
                        self._start(url)
                    # Compiling comes first, so that the clock's window is only the run's.
                    reply = self._ask({"prepare": request}) if "source" in request else {}
                    started = time.time()
                    given = f"{tables.reset()}{case}{request}".lower()
                    reply = reply or self._ask(
                        request | {"args": case.args, "attempt": case.attempt}
                    )
                    text = answer(
                        reply | {"is_body": case.is_body},
                        tables.changes(),
                        given=given,
                        started=started,
                        ended=time.time(),
                        with_message=case.message,
                    )
                    found.append((text, reply.get("trace") or reply.get("message") or ""))
            finally:
                self._stop()
        return found

    def _start(self, url):
        self._log = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        ours = {name: value for name, value in os.environ.items() if not name.startswith("OJS_")}
        self._process = subprocess.Popen(
            self._command,
            cwd=self._cwd,
            env={**ours, **self._env, "DATABASE_URL": url},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            encoding="utf-8",
            errors="replace",
        )
        ready = self._reply()
        assert not ready, f"{self._command} did not start:\n{ready['trace']}"

    def _stop(self):
        if process := self._process:
            self._process = None
            process.kill()
            with suppress(BrokenPipeError), process, self._log:
                pass

    def _ask(self, request):
        with suppress(BrokenPipeError):
            print(json.dumps(request), file=self._process.stdin, flush=True)
        return self._reply()

    def _reply(self):
        watchdog = threading.Timer(_PATIENCE, self._process.kill)
        watchdog.start()
        printed = []
        try:
            for line in self._process.stdout:
                if line.startswith(_REPLY):
                    return json.loads(line.removeprefix(_REPLY), parse_float=Decimal)
                printed.append(line)
        finally:
            watchdog.cancel()
        self._log.seek(0)
        trace = ("".join(printed) + self._log.read())[-4000:]
        self._stop()
        return {"stopped": "the process died", "trace": trace}


def with_ecto(libraries):
    """The environment for an Elixir that has real Ecto."""
    need("elixir")
    if not os.environ.get(libraries):
        pytest.skip(f"{libraries} is not set")
    return {"ERL_LIBS": os.environ[libraries], "ELIXIR_ERL_OPTIONS": "+fnu +sbwt none"}


def ecto_runner(folder, repo, libraries="ERL_LIBS"):
    """Compiles the application in `folder`."""
    return Runner(["elixir", DRIVERS / "ecto.exs", repo], folder, with_ecto(libraries))


def generated_runner(analysis, language, folder):
    if language == "go":
        need("go")
    conversion.prepare(analysis, language, folder, "jobs").write()
    if language == "python":
        return Runner([sys.executable, "-c", (DRIVERS / "driver.py").read_text()], folder)
    write_app(folder, {"cmd/driver/main.go": (DRIVERS / "main.go").read_bytes()})
    quickly = ("-trimpath", "-gcflags=jobs/...=-N -l", "-ldflags=-s -w")
    run("go", "build", "-tags", "nosdk", *quickly, "./cmd/driver", cwd=folder, timeout=1800)
    return Runner([folder / "driver"], folder)
