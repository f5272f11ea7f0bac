"""With the OJS worker gone or stale, no job is stranded and each tick runs once."""

import json
import time
from contextlib import suppress
from datetime import UTC, datetime
from urllib.error import HTTPError

import pytest

from tests.bridge.bench import PROBE, SINGLE, TICK, old_id
from tests.bridge.shop import ELIXIR
from tests.scenarios.harness import FINISHED
from tests.scenarios.proxy import hang_up, refuse

ONCE = ["oban probe  1/3"]
CRONTAB = 'Process.put(:plugins, [{Oban.Plugins.Cron, crontab: [{"* * * * *", Tick}]}])'


@pytest.mark.parametrize("routes", [{}, {"Probe": "oban"}, {"Probe": "shadow"}], ids=str)
@pytest.mark.parametrize("queue", ["payments", "order_mail"])
def test_a_job_comes_back_to_its_own_row(bench, routes, queue):
    bench.route(Probe="ojs")
    row, job = bench.send(options=f"queue: :{queue}, priority: 4, meta: %{{k: 1}}")
    bench.route(**routes)
    bench.rescue()
    [back] = bench.rows()
    assert (back["id"], back["queue"], back["priority"], back["meta"]["k"]) == (row, queue, 4, 1)
    assert (bench.ran(), bench.state(job)) == (ONCE, "completed")


def test_no_queue_is_read_without_a_rollback(bench):
    bench.route(Probe="ojs")
    bench.send()
    bench.eval("rounds(OJS.Stranded, 9)")
    assert bench.proxy.bodies("/workers/fetch") == []


def test_the_other_jobs_of_a_shared_queue_are_left_as_they_were(bench):
    bench.route(Probe="ojs", Single="ojs")
    others = [bench.insert("Single", name=str(number)) for number in range(60)]
    bench.send(options="queue: :order_mail")
    bench.route(Single="ojs")
    bench.rescue()
    assert bench.ran() == ONCE
    jobs = [bench.job_of(row) for row in others]
    assert not any(job.get("errors") for job in jobs)
    if bench.server.backend:
        assert {job["state"] for job in jobs} == {"available"}
        note = bench.eval(f'OJS.Wire.derived_id(["{jobs[0]["id"]}", "run", 0, 0])')
        found = bench.server.job(note)
        assert (found["state"], found["meta"]) == ("cancelled", {"note": {"started": False}})
    # Whichever way they were put back, they can be had again.
    bench.route()
    bench.rescue()
    assert len(set(bench.ran())) == len(bench.ran()) == 61


def test_a_held_job_comes_back_by_its_reminder(bench):
    bench.route(Probe="ojs")
    queue = bench.send()[1]["queue"]
    bench.send(name="void")
    held, void = sorted(bench.take(queue), key=lambda job: job["args"][0]["name"])
    jobs = {held["id"]: held["started_at"], void["id"]: "2020-01-01T00:00:00.000Z"}
    reminder = bench.server.push("oban2ojs.reminder", [{"type": PROBE, "jobs": jobs}], queue=queue)
    bench.route()
    with bench.proxy.during(refuse(404), "GET /jobs/*"):
        bench.rescue()
    assert bench.ran() == []
    bench.rescue()
    states = [bench.state(job) for job in (held, void, {"id": reminder})]
    assert (bench.ran(), states) == (ONCE, ["completed", "active", "completed"])


def test_returns_are_taken_from_a_queue_that_oban_no_longer_runs(bench):
    bench.route(Probe="ojs")
    queue = bench.send(options="queue: :order_mail")[1]["queue"]
    bench.hand_back(queue)
    bench.eval('run_queues(["payments"])')
    bench.rescue()
    assert bench.ran() == ONCE


def test_a_job_whose_acknowledgement_is_lost_comes_back_once(bench):
    bench.route(Probe="ojs")
    job = bench.send()[1]
    bench.hand_back(job["queue"])
    with bench.proxy.during(hang_up, "POST /workers/ack"):
        bench.rescue()
    bench.eval('Oban.Repo.delete_all(conf(), where(Oban.Job, worker: "Shop.Workers.Probe"))')
    returns = f"oban2ojs-returns.{bench.shop.name}.{job['queue']}"
    bench.server.push("oban2ojs.return", [job], queue=returns)
    bench.rescue()
    assert (bench.ran(), bench.eval("rows()")) == (ONCE, [])


@pytest.mark.parametrize("arrived", [False, True])
def test_a_job_can_be_cancelled_on_its_way_back(bench, arrived):
    bench.route(Probe="ojs")
    row, job = bench.send()
    bench.hand_back(job["queue"])
    if arrived:
        bench.eval("rounds(OJS.Returns)")
    bench.eval(f"Oban.cancel_job({row}); work()")
    bench.rescue()
    assert bench.ran() == []


@pytest.mark.parametrize("ended", ["completed", "cancelled"])
def test_a_finished_job_that_redis_revives_does_not_come_back(bench, ended):
    bench.route(Probe="ojs")
    _, job = bench.send()
    if ended == "completed":
        bench.ack(*bench.take(job["queue"]))
    else:
        bench.server.request("DELETE", f"/v1/jobs/{job['id']}")
    with suppress(HTTPError):
        bench.server.request("POST", "/v1/jobs", bench.pushed()[0])
    assert (bench.state(job) == "available") == (bench.server.backend == "redis")
    bench.route()
    bench.rescue()
    assert (bench.ran(), bench.state(job) in FINISHED) == ([], True)


def test_meta_that_went_into_a_note_comes_back(bench):
    bench.route(Probe="oban")
    note = bench.server.push("oban2ojs.note", [{"k": "large"}], queue="elsewhere")
    body = {
        "type": PROBE,
        "args": [{"name": bench.name}],
        "meta": {"oban2ojs": {"meta_in": note}},
        "options": {"queue": bench.shop.queue("payments")},
    }
    bench.server.request("POST", "/v1/jobs", body)
    bench.rescue()
    assert [row["meta"]["k"] for row in bench.rows()] == ["large"]


def test_a_queue_that_changed_after_conversion_keeps_its_jobs_on_oban(bench):
    source = (ELIXIR / "probes.ex").read_text()
    try:
        bench.eval(source.replace("queue: :payments", "queue: :housekeeping") + "\n:ok")
        bench.route(Probe="ojs")
        bench.insert()
        bench.work()
        assert "is not moved: its queue is" in bench.eval("OJS.move(Probe)")[1]
    finally:
        bench.eval(source + "\n:ok")
    assert (bench.ran(), bench.pushed()) == (ONCE, [])
    assert "Shop.Workers.Probe stays on Oban: its queue is" in bench.log


@pytest.mark.parametrize(
    ("types", "words"),
    [({PROBE: "billing"}, "and billing in OJS"), ({SINGLE: "billing"}, f"do not know {PROBE}")],
)
def test_jobs_stay_and_come_back_when_the_project_differs(bench, types, words):
    bench.route(Probe="ojs")
    bench.send(name="-before")
    bench.serve(["billing"], types)
    bench.insert(name="-after")
    bench.rescue()
    assert bench.ran() == ["oban probe -after 1/3", "oban probe -before 1/3"]
    assert (len(bench.pushed()), words in bench.log) == (1, True)


def test_only_the_jobs_of_a_queue_that_no_worker_serves_stay(bench):
    payments = bench.shop.queue("payments")
    bench.route(Probe="ojs")
    bench.send(options="queue: :order_mail", name="-before")
    bench.serve([payments], {PROBE: payments})
    _, served = bench.send()
    bench.insert(options="queue: :order_mail", name="-after")
    bench.rescue()
    assert bench.ran() == ["oban probe -after 1/3", "oban probe -before 1/3"]
    assert bench.state(served) == "available"


class Schedule:
    """An entry that `cron` registered and that was handed over ten minutes ago."""

    def __init__(self, bench):
        self.bench, self.queue = bench, bench.shop.queue("housekeeping")
        self.now = int(time.time()) // 60 * 60
        self.tick = {
            "app": bench.shop.name,
            "name": f"{bench.shop.name}-{old_id()}",
            "timezone": "Etc/UTC",
            "expression": "* * * * *",
            "job": {"max_attempts": 4, "meta": {"cron": True}, "priority": 0, "tags": []},
        }
        bench.register(self.tick["name"], TICK, self._args(), self.queue)
        self.handed_over = self.line("ojs", -10)
        bench.route(Tick="ojs", cron=self.handed_over)

    def line(self, owner, minutes):
        return f"[{{Tick, {{:{owner}, DateTime.from_unix!({self.now + 60 * minutes})}}}}]"

    def _args(self, **more):
        return [{}, {"oban2ojs": {"cron": self.tick | more}}]

    def trigger(self, *minutes):
        times = (datetime.fromtimestamp(self.now + 60 * minute, UTC) for minute in minutes)
        push = self.bench.server.push
        return [push(TICK, self._args(due=due.isoformat()), queue=self.queue) for due in times]

    def watch(self, minute):
        self.bench.eval(f"rounds(OJS.Ticks, 1, {self.now + 60 * (minute - 1)})")

    def fired(self):
        before = self.bench.shop.effects("tick")
        self.bench.rescue()
        lines = (self.bench.shop.effects("tick") - before).elements()
        return sorted(int(line.split()[2]) - self.now // 60 for line in lines)


@pytest.mark.parametrize("line_kept", [True, False])
def test_a_schedule_that_was_handed_over_goes_on_after_a_rollback(bench, line_kept):
    schedule = Schedule(bench)
    schedule.watch(-4)
    assert bench.pushed(TICK) == []
    bench.route(cron=schedule.handed_over if line_kept else "[]")
    # The server fires one minute twice and skips another, and two nodes watch the clock.
    schedule.trigger(-11, -3, -3, -2)
    for minute in (-2, -2, -1):
        schedule.watch(minute)
    assert schedule.fired() == [-3, -2, -1]
    assert {row["max_attempts"] for row in bench.rows("Tick")} == {4}


@pytest.mark.parametrize("inserted", [False, True])
def test_a_tick_whose_worker_died_with_its_trigger_runs_once(bench, inserted):
    schedule = Schedule(bench)
    [trigger] = schedule.trigger(-2)
    job_id = bench.server.push(TICK, [{}], queue="elsewhere") if inserted else old_id()
    key = json.dumps(["tick", bench.shop.name, schedule.tick["name"], schedule.now - 120])
    bench.eval(f'OJS.Notes.settle({key}, %{{"by" => "{trigger}", "job" => "{job_id}"}})')
    bench.route(cron=schedule.handed_over)
    assert schedule.fired() == ([] if inserted else [-2])


@pytest.mark.parametrize(("crontab", "fired"), [(CRONTAB, [-5]), (":none", [-5, -2])])
def test_a_schedule_goes_back_only_to_a_crontab_that_has_it(bench, crontab, fired):
    schedule = Schedule(bench)
    bench.eval(crontab)
    bench.route(cron=schedule.line("oban", -3))
    schedule.trigger(-11, -5, -2)
    assert schedule.fired() == fired


def test_a_deleted_line_gives_the_crontab_the_next_minute(bench):
    schedule = Schedule(bench)
    bench.eval(CRONTAB)
    bench.route()
    routes = json.loads(bench.proxy.bodies("/cron")[-1])["args"][0]
    assert routes["cron"][TICK]["from"] - schedule.now in (60, 120)
    schedule.trigger(-1, 2)
    assert schedule.fired() == [-1]
