"""A converted project and a server, driven as a user would drive them."""

import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
import urllib.request
import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support.projects import command_line, convert, need, run

HERE = Path(__file__).parent
APP = HERE / "app"
FINISHED = ("completed", "cancelled", "discarded")


@dataclass(frozen=True)
class Program:
    folder: Path
    command: list


def connected(project, target, package="jobs", python_sdk=False):
    """A project that can reach a server. Python's SDK is in no registry, so it has a stand-in."""
    if target == "python" and not python_sdk:
        shutil.copy(HERE / "plain_transport.py", Path(project, package, "runtime/transport.py"))
    if target == "python":
        return Program(project, command_line(project, target, package))
    need("go")
    binary = project.with_suffix(".bin")
    # Without the project's own path in them, projects can share compiled packages.
    run("go", "build", "-trimpath", "-o", binary, f"./cmd/{package}", cwd=project)
    return Program(project, [str(binary)])


def build(app, target, folder, sdk):
    return connected(convert(app, target, folder), target, python_sdk=sdk)


def live_url():
    return os.environ.get("OJS_URL") or pytest.skip("OJS_URL is not set")


def keyword(**options):
    """A keyword list for App.Driver. A string that starts with a colon is an atom."""
    return {"keyword": list(options.items())}


def job(args, worker="Step", **options):
    return {"worker": worker, "args": args, "options": keyword(**options)}


def only_on(*setups):
    """For a scenario that only some of conftest's setups can stage."""

    def mark(test):
        test.setups = setups
        return test

    return mark


def new_key():
    return uuid.uuid4().hex


def until(condition, seconds=30):
    began = time.monotonic()
    while not (result := condition()):
        waited = time.monotonic() - began
        assert waited < seconds, "timed out"
        time.sleep(min(0.03 + waited / 50, 0.2))
    return result


class WorkerProcess:
    def __init__(self, process, log):
        self.process = process
        self._log = log

    @property
    def output(self):
        return self._log.read_text(encoding="utf-8", errors="replace")

    def events(self, key, event="start"):
        lines = (line for line in self.output.splitlines() if key in line)
        printed = [json.loads(text) for line in lines for text in re.findall("<<({.*?})>>", line)]
        ours = (
            item for item in printed if key in (item["args"].get("key"), *item["meta"].values())
        )
        return [item for item in ours if event in (None, item["event"])]

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        return self.process.wait(60)


class Stack:
    """One program, one server, and `worker`, which serves every queue that is not paused."""

    def __init__(self, program, url, double=None):
        self.program, self.url, self.double = program, url, double
        self.worker = None

    @property
    def backend(self):
        return self.request("GET", "/manifest")["implementation"].get("backend")

    def cli(self, *arguments, env=None, **options):
        env = {"OJS_URL": self.url, **(env or {})}
        return run(*self.program.command, *arguments, cwd=self.program.folder, env=env, **options)

    @contextmanager
    def serving(self, *arguments, url=None, env=None):
        env = {**os.environ, "OJS_URL": url or self.url, "PYTHONUNBUFFERED": "1", **(env or {})}
        with tempfile.NamedTemporaryFile("ab") as log:
            command = [*self.program.command, "worker", *arguments]
            process = subprocess.Popen(
                command, cwd=self.program.folder, env=env, stdout=log, stderr=log
            )
            worker = WorkerProcess(process, Path(log.name))
            try:
                until(lambda: "serving" in worker.output or process.poll() is not None)
                assert process.poll() is None, worker.output
                yield worker
            finally:
                process.kill()
                process.wait()

    def request(self, method, path, body=None):
        headers = {"Content-Type": "application/json"}
        if token := os.environ.get("OJS_TOKEN"):
            headers["Authorization"] = f"Bearer {token}"
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(f"{self.url}/ojs{path}", data, headers, method=method)
        with urllib.request.urlopen(request, timeout=30) as reply:
            return json.load(reply)

    def push(self, job_type, args, **options):
        body = {"type": job_type, "args": args, "options": options}
        return self.request("POST", "/v1/jobs", body)["job"]["id"]

    def crons(self):
        """Every entry by name, with the servers' `expression` and `job_template` on any server."""
        entries, query = {}, ""
        while True:
            page = self.request("GET", f"/v1/cron{query}")
            entries |= {entry["name"]: entry for entry in page.get("crons", ())}
            for entry in page.get("cron_jobs", ()):
                entries[entry["name"]] = entry | {
                    "expression": f"CRON_TZ={entry.get('timezone', 'UTC')} {entry['cron']}",
                    "job_template": {
                        k: entry[k] for k in ("type", "args", "options") if k in entry
                    },
                }
            if not (cursor := page.get("pagination", {}).get("next_cursor")):
                return entries
            query = f"?cursor={cursor}"

    def register(self, name, template, expression="0 0 1 1 *"):
        """Registers a cron entry in both spellings, in place of any of that name."""
        if name in self.crons():
            self.request("DELETE", f"/v1/cron/{name}")
        plain = re.sub(r"^CRON_TZ=\S+ ", "", expression)
        both = {"cron": plain, **template, "expression": expression, "job_template": template}
        self.request("POST", "/v1/cron", {"name": name, **both})

    def end_leases(self, *job_ids):
        """Spares a test the wait for these jobs' leases to run out.

        A job that came back any sooner would look like one that had just become due.
        """
        lease = {"worker_id": "test", "active_jobs": job_ids, "visibility_timeout_ms": 2500}
        self.request("POST", "/v1/workers/heartbeat", lease)

    def enqueue(self, job_type, args):
        return json.loads(self.cli("enqueue", job_type, json.dumps(args)).stdout)

    def run(self, job_type, args, *flags):
        return json.loads(
            self.cli("run", job_type, json.dumps(args), *flags).stdout.splitlines()[-1]
        )

    def waiting(self):
        """What each job type that is not ready waits for."""
        rows = json.loads(self.cli("status", "--format", "json").stdout)["job_types"]
        return {row["type"]: row["waits_for"] for row in rows if not row["ready"]}

    def job(self, job_id):
        return self.request("GET", f"/v1/jobs/{job_id}")["job"]

    def reaches(self, job_id, *states, seconds=30):
        until(lambda: self.job(job_id)["state"] in (states or FINISHED), seconds)
        return self.job(job_id)

    def attempt(self, **action):
        """Has App.Driver do something, and returns its job once that has ended."""
        return self.reaches(
            self.push(
                "app.driver",
                [action],
                queue="driver",
                retry={"max_attempts": 1, "initial_interval": "PT1S"},
            )
        )

    def drive(self, **action):
        ended = self.attempt(**action)
        assert ended["state"] == "completed", ended.get("errors")
        return ended.get("result")

    def insert(self, args, worker="Step", **options):
        return self.drive(insert=job(args, worker, **options))

    def runs(self, key, count, event="start"):
        """Waits for that many events, and returns all there are."""
        until(lambda: len(self.worker.events(key, event)) >= count)
        return self.worker.events(key, event)
