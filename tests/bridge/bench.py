"""The shop's bridge on a node that does one step at a time, with no OJS worker."""

import json
from collections import Counter

from tests.bridge.console import Console
from tests.bridge.shop import ELIXIR
from tests.bridge.standalone import NO_OBAN, bridge_files, compiled, script_for
from tests.scenarios.double import Double
from tests.scenarios.harness import Stack, new_key
from tests.support.projects import run

PROBE, SINGLE, TICK = (f"shop.workers.{name}" for name in ("probe", "single", "tick"))


def old_id():
    """A UUIDv7 that was made long ago."""
    return f"018f0000-0000-7000-8000-{new_key()[:12]}"


class DoubleWithQueues(Double):
    """Queue statistics are optional in the specification, so its flavour has none."""

    def _route(self, method, path, query, body):
        if method != "GET" or path[0] != "queues" or self.flavour == "spec":
            return super()._route(method, path, query, body)
        if path == ["queues"]:
            names = {job["queue"] for job in self.jobs.values()}
            return 200, {"queues": [{"name": name} for name in names]}
        states = Counter(job["state"] for job in self.jobs.values() if job["queue"] == path[1])
        return 200, {"queue": {state: states[state] for state in ("available", "completed")}}


def start_node(shop, live):
    """On real Oban and PostgreSQL, or else on the stand-ins."""
    workers = [ELIXIR / "effects.ex", ELIXIR / "probes.ex"]
    if live:
        beams = shop.folder / "live.beams"
        run("elixirc", "--warnings-as-errors", "-o", beams, *bridge_files(shop.root), *workers)
        env = shop.environment("")
    else:
        beams = compiled(shop.root)
        env = NO_OBAN | {"DATABASE_URL": "", "EFFECTS": str(shop.effects_file)}
        run("elixirc", "-pa", beams, "-o", beams, *workers, env=NO_OBAN)
    command = ["elixir", "-pa", beams, script_for(beams, shop.bridge, "bench.exs")]
    return Console(command, shop.folder, env, shop.log)


class Bench:
    """The node reaches the server through `proxy`; `server` goes direct."""

    def __init__(self, shop, node, url, proxy, double=None):
        self.shop, self.node, self.proxy, self.double = shop, node, proxy, double
        self.server = Stack(None, url)
        self.eval = node.eval
        self.name = new_key()
        shop.log.write_text("")
        self.eval("reset()")
        self.route()

    @property
    def log(self):
        return self.shop.log.read_text()

    def route(self, cron="[]", **routes):
        entries = ", ".join(f"{{{worker}, :{route}}}" for worker, route in routes.items())
        settings = f'[url: "{self.proxy.url}", routes: [{entries}], cron: {cron}]'
        self.eval(f"Application.put_env(:{self.shop.name}, OJS, {settings}); rounds(OJS.Link)")

    def insert(self, worker="Probe", options="", name="", **args):
        args = json.dumps(json.dumps({"name": self.name + name, **args}))
        return self.eval(
            f"Oban.insert!({worker}.new(elem(OJS.Codec.decode({args}), 1), [{options}])).id"
        )

    def work(self, times=1):
        for _ in range(times):
            self.eval("work()")

    def rows(self, worker="Probe"):
        return self.eval(f'rows(where(Oban.Job, worker: "Shop.Workers.{worker}"))')

    def row(self, row):
        return self.eval(f"hd(rows(where(Oban.Job, id: {row})))")

    def send(self, *arguments, **options):
        """A row, and the job that it became."""
        row = self.insert(*arguments, **options)
        self.work()
        return row, self.job_of(row)

    def job_of(self, row):
        found = self.row(row)
        assert (found["state"], found["meta"]["ojs_state"]) == ("completed", "sent")
        return self.server.job(found["meta"]["ojs_id"])

    def state(self, job):
        return self.server.job(job["id"])["state"]

    def pushed(self, job_type=PROBE):
        """The requests for this test's jobs that reached the server."""
        bodies = map(json.loads, self.proxy.bodies("/jobs"))
        return [body for body in bodies if body["type"] == job_type]

    def ran(self):
        """What this test's jobs have done on Oban, without the test's own name."""
        return sorted(
            line.replace(self.name, "") for line in self.shop.effects(self.name).elements()
        )

    def rescue(self):
        """Lets the node find the queues that nobody serves, and runs what comes back."""
        self.eval("rounds(OJS.Stranded, 5); rounds(OJS.Returns); work()")

    def take(self, queue, count=50):
        """Fetches jobs as a worker would."""
        request = {"queues": [queue], "count": count, "worker_id": "test"}
        return self.server.request("POST", "/v1/workers/fetch", request)["jobs"] or []

    def ack(self, job, **result):
        self.server.request("POST", "/v1/workers/ack", {"job_id": job["id"], **result})

    def hand_back(self, queue):
        """Does with a queue's jobs what a worker does with those of a worker on Oban."""
        for job in self.take(queue):
            returns = f"oban2ojs-returns.{self.shop.name}.{queue}"
            self.server.push("oban2ojs.return", [job], queue=returns)
            self.ack(job, result={"oban2ojs": {"returned": True}})

    def register(self, name, job_type, args, queue):
        job = {"type": job_type, "args": args, "options": {"queue": queue}}
        self.server.register(name, job, "0 0 29 2 *")

    def serve(self, queues, types):
        """Publishes what a worker does."""
        name = f"oban2ojs-served.{self.shop.name}"
        self.register(name, "oban2ojs.served", [{"queues": queues, "types": types}], name)
        self.eval("rounds(OJS.Link)")

    def clear_server(self):
        """A real server outlives the test."""
        self.shop.unregister(self.server)
        for queue in self.server.request("GET", "/v1/queues")["queues"] or ():
            while self.shop.name in queue["name"] and (jobs := self.take(queue["name"])):
                for job in jobs:
                    self.ack(job)
