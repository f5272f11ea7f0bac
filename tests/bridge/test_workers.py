"""The generated workers' side of the bridge, against the double."""

import json
import time
from contextlib import ExitStack

import pytest

from tests.scenarios.double import Double
from tests.scenarios.harness import Stack, new_key, until

pytestmark = pytest.mark.toolchain
PROBE, REMINDER, TICK = (f"shop.workers.{name}" for name in ("probe", "reminder", "tick"))


class Site:
    def __init__(self, shop, stack, started):
        self.shop, self.stack, self.double = shop, stack, stack.double
        self._started, self.worker = started, None

    def publish(self, oban=(), ojs=(), cron=None):
        """The worker starts once there are routes, as the guide has it."""
        name = f"oban2ojs-routes.{self.shop.name}"
        routes = {"oban": oban, "ojs": ojs, "cron": cron or {}}
        self.double.crons[name] = {"name": name, "job_template": {"args": [routes]}}
        self.worker = self.worker or self._started.enter_context(self.stack.serving())

    def run(self, job_type, *args, queue=None, meta=None, created_at=None):
        """The job once the worker has ended it."""
        options = {"queue": queue or self.shop.queue("payments"), "priority": 1}
        body = {"type": job_type, "args": list(args), "meta": meta or {}, "options": options}
        return self.stack.reaches(self.double.push(body, created_at)[0]["id"])

    def copy(self, route, job_type, args):
        meta = {"oban2ojs": {"copy": {"queue": "default", "route": route}}}
        return self.run(job_type, args, queue=f"oban2ojs-copies.{self.shop.name}", meta=meta)

    def shadow(self, job_type, args):
        return self.copy("shadow", job_type, args)["result"]["oban2ojs"]["shadow"]

    def enqueued(self):
        bodies = map(json.loads, self.double.bodies("/jobs"))
        return [body for body in bodies if body["type"] != "oban2ojs.note"]


@pytest.fixture(params=["python", "go"])
def site(request, offline, monkeypatch):
    shop, program = offline
    monkeypatch.setenv("EFFECTS", str(shop.effects_file))
    with Double() as double:
        stack = Stack(program(request.param), double.url, double)
        with ExitStack() as started:
            yield Site(shop, stack, started)
        assert not double.violations


def test_copies_change_nothing(site):
    site.publish(oban=[PROBE])
    name = new_key()
    assert "result" not in site.copy("dual_write", PROBE, {"name": name})
    stopped = site.shadow(PROBE, {"name": name, "first": name})
    assert (stopped["outcome"], "record" in stopped["at"]) == ("stopped", True)
    # This one ends by what a read-only port says.
    assert site.shadow(PROBE, {"name": name, "end": "differ"}) == {"outcome": "failed"}
    assert site.shadow(PROBE, {"name": name, "end": "cancel"}) == {"outcome": "cancelled"}
    assert site.shadow("shop.unknown", {})["outcome"] == "not_ported"
    assert (site.shop.effects(name), site.enqueued()) == ({}, [])


@pytest.mark.parametrize(("job_type", "route"), [(PROBE, "oban"), (REMINDER, "ojs")])
def test_a_job_that_is_for_oban_or_not_ready_is_handed_back(site, job_type, route):
    site.publish(**{route: [job_type]})
    args = {"name": new_key(), "big": 2**63 + 1}
    job = site.run(job_type, args, meta={"k": 1})
    [returned] = site.enqueued()
    assert returned["options"]["queue"] == f"oban2ojs-returns.{site.shop.name}.{job['queue']}"
    kept = ("id", "type", "args", "meta", "priority", "max_attempts")
    assert {key: returned["args"][0][key] for key in kept} == {key: job[key] for key in kept}
    assert (job["state"], site.shop.effects(args["name"])) == ("completed", {})


def test_a_running_worker_follows_a_change_of_route(site):
    name = new_key()
    site.publish(ojs=[PROBE])
    site.run(PROBE, {"name": name})
    site.publish(oban=[PROBE])
    until(lambda: site.run(PROBE, {"name": name, "end": "quiet"}) and site.enqueued(), 10)
    site.run(PROBE, {"name": name})
    assert site.shop.effects(name) == {f"ojs probe {name} 1/3": 1}


@pytest.mark.parametrize(
    ("owner", "fired"), [(None, []), ("ojs", [0, 1]), ("oban", [-1])], ids=["kept", "over", "back"]
)
def test_a_tick_counts_only_on_the_side_that_owns_its_minute(site, owner, fired):
    minute = int(time.time()) // 60 * 60 - 600
    site.publish(ojs=[TICK], cron=owner and {TICK: {"owner": owner, "from": minute}})
    tick = {"oban2ojs": {"cron": {"app": site.shop.name, "name": "tick", "timezone": "Etc/UTC"}}}
    for offset in (-1, 0, 1):
        site.run(TICK, {}, tick, created_at=minute + 60 * offset + 7)
    due = [body["meta"]["oban2ojs"]["inserted_at"][:16] for body in site.enqueued()]
    assert due == [time.strftime("%Y-%m-%dT%H:%M", time.gmtime(minute + 60 * n)) for n in fired]
