"""A server that is away, or has lost its database, makes no job run twice."""

import json
import time

import pytest

from tests.scenarios.banks import shell_command
from tests.scenarios.harness import until
from tests.scenarios.proxy import database_away, hang_up, refuse
from tests.scenarios.stages import alone, on

SCRIPTS = (["ok"], ["error"], ["enqueue"], ["snooze"])


def check_work_through(bank, outage, seconds, jobs_each=7):
    """Jobs of every kind, and a `cancel_job`, come to their end while the outage lasts."""
    keys = {f"job-{n}": SCRIPTS[n % 4] for n in range(3 * jobs_each)}
    victim = bank.put("charge", {"key": "victim"}, delay_until="2099-01-01T00:00:00Z")
    bank.start(count=3)
    canceller = bank.put("teller", {"key": "canceller", "sleep": 3000, "cancel": victim})
    for key, script in keys.items():
        bank.put("charge", {"key": key, "sleep": 3000, "script": script}, max_attempts=3)
    for key in ("canceller", *keys):
        bank.awaits(key)
    with outage:
        time.sleep(seconds)

    expected = {key: [1, 2] if s in (["error"], ["snooze"]) else [1] for key, s in keys.items()}
    expected |= {f"child-of-{key}": [1] for key, s in keys.items() if s == ["enqueue"]}
    for key, attempts in expected.items():
        for run in bank.awaits(key, count=len(attempts)):
            assert bank.reaches(run["id"])["state"] == "completed"
    bank.answer(canceller)
    bank.settle()
    assert {key: bank.attempts(key) for key in expected} == expected
    assert bank.job(victim)["state"] == "cancelled"


@on("redis", "postgres", "spec")
def test_the_database_is_away_for_six_seconds(stage):
    with stage.bank() as bank:
        check_work_through(bank, bank.database_stopped(), 6)


@on("live")
@pytest.mark.parametrize("flavour", ["redis", "postgres"])
def test_a_real_server_seems_to_have_lost_its_database(stage, flavour):
    with stage.bank() as bank:
        check_work_through(bank, bank.proxy.during(database_away(flavour)), 6)


@on("redis", "live")
@pytest.mark.parametrize(
    "fault", [refuse(404), database_away("postgres", seems_healthy=True)], ids=["gateway", "health"]
)
def test_404s_from_a_gateway_or_beside_a_good_health_check_are_not_final(stage, fault):
    with stage.bank() as bank:
        check_work_through(bank, bank.proxy.during(fault), 6, jobs_each=3)


@on("live")
def test_a_45_second_outage_repeats_no_job(stage):
    with stage.bank() as bank:
        check_work_through(bank, bank.proxy.during(hang_up), 45, jobs_each=9)


@on("redis")
def test_the_default_lease_rides_out_a_failover(stage):
    with stage.bank() as bank:
        bank.start()
        bank.answer(bank.put("charge", {"key": "a"}))
        fetches = map(json.loads, bank.proxy.bodies("/workers/fetch"))
        leases = {body["visibility_timeout_ms"] for body in fetches if bank.queue in body["queues"]}
        assert min(leases) >= 120_000


@on("postgres", "live")
def test_cancel_job_does_not_trust_one_404(stage):
    with stage.bank() as bank:
        victim = bank.put("charge", {"key": "victim"}, delay_until="2099-01-01T00:00:00Z")
        bank.start()
        for method in ("GET", "DELETE"):
            bank.proxy.on(f"{method} /jobs/{victim}", refuse(404), times=3)
        bank.tell(cancel=victim)
        assert bank.job(victim)["state"] == "cancelled"
        # As on Oban, a job that is not there is no error.
        bank.tell(cancel="01900000-0000-7000-8000-000000000000")


@on("postgres", "live")
def test_a_held_job_is_not_given_up_for_a_spell_of_404s(stage):
    with stage.bank("first", "later") as bank:
        job_id = bank.put("unready", {"key": "held"})
        bank.start()
        bank.reaches(job_id, "active")
        bank.stop()
        bank.deploy()
        with bank.proxy.during(refuse(404), "GET /jobs/*") as rule:
            bank.start()
            until(lambda: rule.struck_at)
            time.sleep(4)
        bank.answer(job_id)
        assert bank.attempts("held") == [1]


@on("redis", "live")
def test_a_worker_that_is_stopped_during_a_fetch_runs_what_it_is_given(stage):
    def slowly(request, forward):
        reply = forward()
        if bank.fetched():
            bank.workers[0].process.terminate()
            time.sleep(1.5)
        return reply

    with stage.bank() as bank:
        worker = bank.start()
        with bank.proxy.during(slowly, "POST /workers/fetch", f'"{bank.queue}"'):
            job_id = bank.put("charge", {"key": "late"})
            assert worker.process.wait(30) == 0
        assert (bank.job(job_id)["state"], bank.attempts("late")) == ("completed", [1])


@on("redis", "live")
@pytest.mark.parametrize("status", [429, 503])
def test_retry_after_is_honoured(stage, status):
    with stage.bank() as bank:
        busy = refuse(status, retry_after=3)
        marks = {"/jobs": "patient", "/workers/fetch": f'"{bank.queue}"'}
        rules = {path: bank.proxy.on(f"POST {path}", busy, mark) for path, mark in marks.items()}
        job_id = marks["/workers/ack"] = bank.enqueue(bank.type("charge"), {"key": "patient"})["id"]
        rules["/workers/ack"] = bank.proxy.on("POST /workers/ack", busy, job_id)
        bank.start()
        bank.answer(job_id)
        for path, rule in rules.items():
            again = next(
                at
                for at, request in list(bank.proxy.forwarded)
                if request.path == path and marks[path].encode() in request.body
            )
            assert again - rule.struck_at[0] >= 2.9, path
        assert bank.attempts("patient") == [1]


@alone
@on("live")
def test_a_real_database_is_stopped_for_six_seconds(stage):
    shell_command("OJS_STOP_DATABASE")
    with stage.bank() as bank:
        check_work_through(bank, bank.database_stopped(), 6)
