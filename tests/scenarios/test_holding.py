"""A job that cannot run yet waits. That spends no attempt, and holds up no other job."""

import signal
import time
from collections import Counter

import pytest

from tests.scenarios.banks import SHORTEST_LEASE, charge
from tests.scenarios.stages import alone, on

RESTARTS = pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL], ids=["stop", "kill"])


@on("spec", "postgres", "live")
@RESTARTS
def test_an_unready_job_outlasts_leases_and_restarts_and_runs_once_it_is_ported(stage, how):
    with stage.bank("first", "later") as bank:
        ids = {key: bank.put("unready", {"key": key}) for key in "abcde"}
        unknown = bank.put("of_a_later_release", {})
        bank.start(env=SHORTEST_LEASE)
        time.sleep(17.5)
        bank.stop(how)
        bank.deploy()
        bank.start(env=SHORTEST_LEASE)
        ended = [bank.reaches(job_id, seconds=45) for job_id in ids.values()]
        assert [(job["state"], job.get("errors") or []) for job in ended] == [("completed", [])] * 5
        ran = [(run["key"], run["id"], run["attempt"]) for key in ids for run in bank.events(key)]
        assert ran == [(key, job_id, 1) for key, job_id in ids.items()]
        assert bank.job(unknown)["state"] in ("active", "available")
        assert not bank.job(unknown).get("errors")


@on("spec", "live")
def test_a_waiting_job_that_is_cancelled_never_runs(stage):
    with stage.bank("first", "later") as bank:
        cancelled, kept = (bank.put("unready", {"key": key}) for key in ("cancelled", "kept"))
        bank.start()
        bank.reaches(kept, "active")
        bank.tell(cancel=cancelled)
        bank.stop()
        bank.deploy()
        bank.start()
        bank.answer(kept)
        bank.settle()
        assert (bank.job(cancelled)["state"], bank.events("cancelled")) == ("cancelled", [])


@on("spec", "redis", "live")
@RESTARTS
def test_scheduled_and_snoozed_steps_keep_their_only_attempt_through_a_restart(stage, how):
    with stage.bank() as bank:
        bank.start(env=SHORTEST_LEASE)
        due = int(time.time()) + 9
        waits = {"script": ["wait"], "until": due}
        for first in (
            charge("scheduled", max_attempts=1, schedule_in=9),
            charge("snoozed", waits, max_attempts=1),
        ):
            key = first["args"]["key"]
            bank.tell(workflow=[first, charge(f"after-{key}", deps=[key])])
        bank.awaits("snoozed", count=2)
        # Between two of its runs: a kill during one would rightly spend the attempt.
        time.sleep(0.8)
        bank.stop(how)
        bank.start(env=SHORTEST_LEASE)
        for key in ("scheduled", "snoozed"):
            (after,) = bank.awaits(f"after-{key}")
            (done,) = bank.events(key, "done")
            assert due <= done["at"] <= after["at"]
            assert not bank.job(done["id"]).get("errors")
        assert bank.attempts("scheduled") == [1]


@alone
@on("postgres", "live")
def test_a_ready_job_does_not_starve_behind_3000_unready_ones(stage):
    with stage.bank() as bank:
        unready = {"type": bank.type("unready"), "args": [{}], "options": {"queue": bank.queue}}
        batches = [
            bank.request("POST", "/v1/jobs/batch", {"jobs": [unready] * 1000}) for _ in "123"
        ]
        ids = [job["id"] for batch in batches for job in batch["jobs"]]
        try:
            first = bank.put("charge", {"key": "first"})
            bank.start()
            # Each must be fetched once, as it would be if it could run.
            bank.answer(first, seconds=45)
            waits, end = [], time.monotonic() + 8
            while (began := time.monotonic()) < end:
                bank.answer(bank.put("charge", {"key": "later"}))
                waits.append(time.monotonic() - began)
            assert max(waits) < 10
            fetches = Counter(bank.fetched())
            assert {fetches[job_id] for job_id in ids} == {1}
            assert not any(bank.job(job_id).get("errors") for job_id in ids[::100])
        finally:
            bank.stop(signal.SIGKILL)
            # A real server would go on watching their leases.
            for job_id in () if bank.double else ids:
                bank.request("DELETE", f"/v1/jobs/{job_id}")
