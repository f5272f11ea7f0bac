"""A run that ends with its worker's death spends an attempt, and nothing else does."""

import json
import signal
import time

import pytest

from tests.scenarios.banks import charge
from tests.scenarios.double_jobs import stamp
from tests.scenarios.harness import FINISHED, until
from tests.scenarios.stages import on


def let_it_kill_its_workers(bank, key):
    """Kills each worker that starts the job, until the job has ended. Returns its record."""

    def ended():
        job = bank.job(bank.awaits(key)[0]["id"])
        return job["state"] in FINISHED and job

    for deaths in range(5):
        bank.start()
        until(lambda n=deaths: bank.events(key)[n:] or ended())
        if job := ended():
            return job
        bank.stop(signal.SIGKILL)
        # The job, or the reminder that brought a worker to it.
        bank.end_leases(bank.fetched()[-1])
    pytest.fail(f"it has killed five workers, in attempts {bank.attempts(key)}")


@on("redis", "postgres", "spec", "live")
@pytest.mark.parametrize(("max_attempts", "delay"), [(3, 0), (1, 0), (2, 1)])
def test_a_job_that_kills_its_worker_runs_out_of_attempts(stage, max_attempts, delay):
    with stage.bank() as bank:
        later = {"delay_until": stamp(time.time() + delay)} if delay else {}
        bank.put("charge", {"key": "fatal", "sleep": 60_000}, max_attempts, **later)
        ended = let_it_kill_its_workers(bank, "fatal")
        assert bank.attempts("fatal") == list(range(1, max_attempts + 1))
        assert (ended["state"], len(ended["errors"])) == ("discarded", max_attempts)


@on("postgres", "spec", "live")
@pytest.mark.parametrize("options", [{}, {"schedule_in": 2}], ids=["now", "held"])
def test_a_step_that_kills_its_worker_fails_its_workflow(stage, options):
    with stage.bank() as bank:
        fatal = charge("fatal", {"sleep": 60_000}, max_attempts=2, **options)
        bank.ask(workflow=[fatal, charge("after", deps=["fatal"])])
        assert let_it_kill_its_workers(bank, "fatal")["state"] == "discarded"
        bank.settle()
        assert (bank.attempts("fatal"), bank.attempts("after")) == ([1, 2], [])


@on("redis", "live")
def test_a_job_that_was_unready_and_then_kills_its_worker_runs_out_of_attempts(stage):
    with stage.bank("first", "later") as bank:
        job_id = bank.put("unready", {"key": "fatal", "sleep": 60_000}, max_attempts=2)
        bank.start()
        bank.reaches(job_id, "active")
        bank.stop()
        bank.deploy()
        assert let_it_kill_its_workers(bank, "fatal")["state"] == "discarded"
        assert bank.attempts("fatal") == [1, 2]


@on("redis", "postgres", "live")
def test_a_last_attempt_whose_fetch_reply_was_lost_still_runs(stage):
    """A server that follows the specification counts the attempt itself."""
    with stage.bank() as bank:
        ids = {"only": bank.put("charge", {"key": "only"}, max_attempts=1)}
        ids["last"] = bank.put("charge", {"key": "last", "script": ["error"]}, max_attempts=2)
        lost = []

        def lose_last_attempts(request, forward):
            reply = forward()
            jobs = json.loads(reply.body)["jobs"] or []
            last = [j["id"] for j in jobs if j["attempt"] + 1 == j["max_attempts"]]
            if not (new := [job_id for job_id in last if lost.count(job_id) < 2]):
                return reply
            lost.extend(new)
            bank.end_leases(*(job["id"] for job in jobs))
            return None

        # The other job gets its first attempt in a fetch of its own.
        bank.request("POST", "/v1/workers/fetch", {"queues": [bank.queue], "worker_id": "lost"})
        with bank.proxy.during(lose_last_attempts, "POST /workers/fetch", f'"{bank.queue}"'):
            bank.start()
            bank.awaits("last")
            bank.end_leases(ids["only"])
            assert [bank.reaches(ids[key], seconds=45)["state"] for key in ids] == ["completed"] * 2
        assert (bank.attempts("only"), bank.attempts("last")) == ([1], [1, 2])
        assert sorted(lost) == sorted([*ids.values()] * 2)


@on("redis", "postgres", "live")
@pytest.mark.parametrize(("max_attempts", "death"), [(1, "error"), (2, "error"), (1, "kill")])
def test_a_dead_job_that_an_operator_retries_runs_at_once(stage, max_attempts, death):
    with stage.bank() as bank:
        args = {"key": "dead", "script": ["error"] * 2, "sleep": 2000 * (death == "kill")}
        job_id = bank.put("charge", args, max_attempts)
        if death == "kill":
            let_it_kill_its_workers(bank, "dead")
        else:
            bank.start()
        assert bank.reaches(job_id)["state"] == "discarded"
        bank.request("POST", f"/v1/dead-letter/{job_id}/retry", {})
        bank.awaits("dead", count=max_attempts + 1, seconds=4)
        assert bank.reaches(job_id)["state"] == "discarded"
        assert bank.attempts("dead") == list(range(1, max_attempts + 1)) * 2
