"""The application in bank/, on which the scenarios of faults are played."""

import json
import os
import re
import signal
import time
from contextlib import ExitStack, contextmanager, suppress
from urllib.error import HTTPError

import pytest

from tests.scenarios.double import keeping
from tests.scenarios.harness import HERE, Stack, keyword, new_key, until
from tests.scenarios.proxy import Proxy
from tests.support.go_ports import answered
from tests.support.projects import run, tree

SHORTEST_LEASE = {"OJS_LEASE_SECONDS": "15"}
_SCHEDULED = {
    r"crontab: \[": """crontab: [
       {"@reboot", Bank.Charge, args: %{key: "reboot"}},
       {"* * * * *", Bank.Charge, args: %{key: "minutely"}},
       {"0-59/1 */1 1-31 JAN-DEC SUN-SAT", Bank.Charge, args: %{key: "spelt-out"}},
       {"@hourly", Bank.Charge, args: %{key: "hourly"}},"""
}
# How each release's source differs from what is in bank/.
RELEASES = {
    "first": {},
    "later": {
        r"Bank.Ledger.settle": "Bank.Charge.perform",
        r'.*key: "leap".*\n': "",
        r'key: "once"}': r"\g<0>, priority: 1",
    },
    "scheduled": _SCHEDULED,
    "bridged": _SCHEDULED | {"defmodule Bank.Once": "defmodule Bank.OJS.Engine do\nend\n\n\\g<0>"},
}


def bank_files(name, release):
    """The application under another name, which its types and queues then have too."""
    edits = RELEASES[release] | {"bank": name, "Bank": name.title()}
    files = {path: data.decode() for path, data in tree(HERE / "bank").items()}
    for old, new in edits.items():
        files = {path: re.sub(old, new, text) for path, text in files.items()}
    return files


def write_gateway(project, language):
    """The port blocks until it has read the file that it is given, which can be a pipe."""
    if language == "python":
        (path,) = project.glob("jobs/ports/*_gateway.py")
        edits = {r"raise NotPorted\(.*": "return open(path).read()"}
    else:
        (path,) = project.glob("internal/ports/*gateway/ports.go")
        edits = {'"context"': '"context"\n"os"'}
    text = answered(
        path.read_text(encoding="utf-8"), ".*", "os.ReadFile(ex.Text(path))\nreturn nil"
    )
    for old, new in edits.items():
        text = re.sub(old, new, text)
    path.write_text(text, encoding="utf-8")


def charge(key, args=(), deps=(), **options):
    """What the teller takes for a job of Bank.Charge."""
    return {"args": {"key": key, **dict(args)}, "options": keyword(**options), "deps": list(deps)}


def shell_command(variable):
    """What only the owner of a real server can do to it."""
    command = os.environ.get(variable) or pytest.skip(f"{variable} is not set")
    return lambda: run("sh", "-c", command)


class Bank(Stack):
    """Its workers and commands reach the server through `proxy`, and the test goes direct."""

    def __init__(self, name, programs, url, double=None):
        super().__init__(programs[0], url, double)
        self.name, self.queue, self.single = name, name, f"{name}-single"
        self.workers = []
        self._later_programs = iter(programs[1:])
        self._held = ExitStack()
        self.proxy = self._held.enter_context(Proxy(url, double))

    def __enter__(self):
        return self

    def __exit__(self, kind, error, traceback):
        for worker in self.workers if error else ():
            error.add_note(f"--- worker {worker.process.pid}\n{worker.output[-3000:]}")
        self._held.close()
        for name in () if self.double else self.crons():
            if self.name in name:
                self.request("DELETE", f"/v1/cron/{name}")

    def type(self, worker):
        return f"{self.name}.{worker}"

    def cli(self, *arguments, env=None, **options):
        return super().cli(*arguments, env={"OJS_URL": self.proxy.url, **(env or {})}, **options)

    def start(self, *arguments, count=1, env=None):
        for _ in range(count):
            serving = self.serving(*arguments, url=self.proxy.url, env=env)
            self.workers.append(self._held.enter_context(serving))
        return self.workers[-1]

    def stop(self, how=signal.SIGTERM):
        running = [worker.process for worker in self.workers if worker.process.poll() is None]
        for process in running:
            process.send_signal(how)
        assert {process.wait(60) for process in running} <= {0, -signal.SIGKILL}

    def deploy(self):
        """Workers and commands now come from the next release."""
        self.program = next(self._later_programs)

    def put(self, worker, args, max_attempts=1, queue=None, **options):
        """Stores a job as any other producer might, and returns its id."""
        retry = {"max_attempts": max_attempts, "initial_interval": "PT1S"}
        retry |= {"backoff_coefficient": 1.0, "jitter": False, "on_exhaustion": "dead_letter"}
        return self.push(
            self.type(worker), [args], queue=queue or self.queue, retry=retry, **options
        )

    def ask(self, **action):
        """Asks Bank.Teller to do something, and returns the id of its job."""
        return self.put("teller", {"key": new_key(), **action})

    def answer(self, job_id, seconds=90):
        ended = self.reaches(job_id, seconds=seconds)
        assert ended["state"] == "completed", ended.get("errors")
        return ended.get("result")

    def tell(self, **action):
        return self.answer(self.ask(**action))

    def fetched(self):
        """The id of each job that a worker has been given from the main queue, in order."""
        return [job["id"] for job in list(self.proxy.handed_out) if job["queue"] == self.queue]

    def printed(self):
        output = "".join(worker.output for worker in self.workers)
        return sorted(map(json.loads, re.findall("<<({.*?})>>", output)), key=lambda e: e["at"])

    def events(self, key, event="start"):
        return [item for item in self.printed() if (item["key"], item["event"]) == (key, event)]

    def awaits(self, key, event="start", count=1, seconds=90):
        until(lambda: len(self.events(key, event)) >= count, seconds)
        return self.events(key, event)

    def attempts(self, key):
        return [item["attempt"] for item in self.events(key)]

    def settle(self):
        """Gives a run that should not happen the time to. A real server promotes once a second."""
        time.sleep(1.5)
        self.answer(self.put("charge", {"key": new_key()}, priority=-100))

    def entry(self, key):
        """The registered cron entry whose job has this key, if there is one."""
        ours = (entry for name, entry in self.crons().items() if self.name in name)
        return next((e for e in ours if e["job_template"]["args"][0] == {"key": key}), None)

    def fire(self, key):
        """Makes the job that the server makes when that entry is due, and returns its id."""
        entry = self.entry(key)
        if self.double:
            return self.double.fire(entry["name"])["id"]
        trigger = keeping(entry["job_template"], "queue")
        return self.request("POST", "/v1/jobs", trigger)["job"]["id"]

    def route(self, **routes):
        """Publishes routes as the application's bridge does."""
        name = f"oban2ojs-routes.{self.name}"
        args = [{"oban": [], "ojs": [], "cron": {}} | routes]
        template = {"type": "oban2ojs.routes", "args": args, "options": {"queue": name}}
        self.register(name, template, "0 0 29 2 *")

    def hand_over_cron(self):
        """Bank.Charge and its schedules belong to OJS."""
        worker = self.type("charge")
        self.route(ojs=[worker], cron={worker: {"owner": "ojs", "from": 0}})

    @contextmanager
    def database_stopped(self):
        if self.double:
            self.double.has_database = False
            yield
            self.double.has_database = True
            return
        stop, start = shell_command("OJS_STOP_DATABASE"), shell_command("OJS_START_DATABASE")
        stop()
        try:
            yield
        finally:
            start()
        until(self._is_healthy)

    def _is_healthy(self):
        with suppress(HTTPError):
            return self.request("GET", "/v1/health")
        return False
