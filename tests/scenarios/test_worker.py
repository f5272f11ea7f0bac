"""The worker process: stopping, outages, and jobs that it cannot run."""

import signal
import time

from tests.scenarios.harness import new_key, only_on, until
from tests.scenarios.proxy import Proxy

ALONE = ("--queue", "alone")


def test_sigterm_finishes_running_jobs_and_takes_no_more(stack):
    key = new_key()
    with stack.serving(*ALONE) as worker:
        running = stack.push("app.step", [{"key": key, "sleep": 1500}], queue="alone")
        until(lambda: worker.events(key))
        worker.process.send_signal(signal.SIGTERM)
        time.sleep(0.3)
        late = stack.push("app.step", [{}], queue="alone")
        assert worker.process.wait(30) == 0
    assert [stack.job(job_id)["state"] for job_id in (running, late)] == ["completed", "available"]


def test_an_outage_longer_than_a_lease_repeats_no_job(stack):
    key = new_key()
    with Proxy(stack.url) as proxy, stack.serving(*ALONE, url=proxy.url) as worker:
        job_id = stack.push("app.step", [{"key": key, "sleep": 500}], queue="alone")
        until(lambda: worker.events(key))
        proxy.go_down()
        stack.end_leases(job_id)
        stack.reaches(job_id, "available")
        later = stack.push("app.step", [{}], queue="alone")
        proxy.is_up = True
        assert stack.reaches(later)["state"] == "completed"
        assert stack.reaches(job_id, seconds=45)["state"] == "completed"
        assert len(worker.events(key)) == 1


def test_a_job_whose_ack_came_too_late_is_not_left_for_another_worker(stack):
    key = new_key()
    with stack.serving(*ALONE) as worker:
        job_id = stack.push("app.step", [{"key": key, "sleep": 3000}], queue="alone")
        until(lambda: worker.events(key))
        worker.process.send_signal(signal.SIGTERM)
        stack.end_leases(job_id)
        assert worker.process.wait(30) == 0
    # A heartbeat may have renewed the lease in time.
    assert stack.job(job_id)["state"] in ("cancelled", "completed")


def test_jobs_that_cannot_run_here_are_left_alone(stack):
    with stack.serving(*ALONE) as worker:
        ids = [stack.enqueue("app.unported", {})["id"], stack.push("new.type", [], queue="alone")]
        taken = [stack.reaches(job_id, "active")["started_at"] for job_id in ids]
        assert stack.reaches(stack.push("app.step", [{}], queue="alone"))["state"] == "completed"
        time.sleep(1)
        assert [stack.job(job_id)["started_at"] for job_id in ids] == taken
        assert worker.stop() == 0
    for job_id in ids:
        assert not stack.job(job_id).get("errors")
        stack.request("DELETE", f"/v1/jobs/{job_id}")


def test_cancelling_a_running_job_stops_it(stack):
    key = new_key()
    job_id = stack.insert({"key": key, "sleep": 60_000})["id"]
    stack.runs(key, 1)
    stack.drive(cancel=job_id)
    assert stack.job(job_id)["state"] == "cancelled"
    until(lambda: "cancelled while running" in stack.worker.output)


@only_on("sdk-live")
def test_a_job_that_outlasts_its_lease_runs_once_even_through_a_shutdown(stack):
    key = new_key()
    short = {"OJS_LEASE_SECONDS": "15"}
    with stack.serving(*ALONE, env=short) as first:
        job_id = stack.push("app.step", [{"key": key, "sleep": 25_000}], queue="alone")
        until(lambda: first.events(key))
        first.process.send_signal(signal.SIGTERM)
        with stack.serving(*ALONE, env=short) as second:
            assert stack.reaches(job_id, seconds=60)["state"] == "completed"
            assert (len(first.events(key)), second.events(key)) == (1, [])
