"""Bulk inserts, delays, priorities and queues."""

import itertools
import time

from tests.scenarios.harness import job, new_key

# These also run on the double that imitates the PostgreSQL server.
QUIRKS_MATTER = True


def test_a_bulk_insert_keeps_order_and_delays(stack):
    key = new_key()
    jobs = [job({"key": key, "n": 0}), job({"n": 1}, schedule_in=600), job({"key": key, "n": 2})]
    stored = [stack.job(job_id) for job_id in stack.drive(insert_all=jobs)]
    assert [record["args"][0]["n"] for record in stored] == [0, 1, 2]
    assert stored[1]["state"] == "scheduled"
    assert len(stack.runs(key, 2)) == 2


def test_an_empty_bulk_insert_is_no_error(stack):
    assert not stack.drive(insert_all=[])


def test_a_bulk_insert_stays_under_the_size_limit(stack):
    inserted = stack.drive(flood=30, size=100_000, queue="nobody")
    assert [n for _, n in inserted] == list(range(1, 31))
    assert len({job_id for job_id, _ in inserted}) == 30


def test_one_invalid_job_stops_a_bulk_insert_before_anything_is_sent(stack):
    key = new_key()
    ended = stack.attempt(insert_all=[job({"key": key}), job({}, priority=10)])
    assert "must be less than 10" in ended["errors"][0]["message"]
    stack.reaches(stack.insert({})["id"])
    assert not stack.worker.events(key)


def test_a_queue_keeps_its_limit(stack):
    key = new_key()
    stack.drive(insert_all=[job({"key": key, "sleep": 150}, queue=":two_at_once")] * 6)
    events = stack.runs(key, 12, None)
    changes = (1 if event["event"] == "start" else -1 for event in events)
    assert max(itertools.accumulate(changes)) == 2


def test_a_paused_queue_waits_and_then_runs_by_priority(stack):
    key, priorities = new_key(), [5, 0, 9, 3, 1]
    ids = stack.drive(
        insert_all=[job({"key": key}, queue=":resting", priority=p) for p in priorities]
    )
    time.sleep(0.6)
    assert {stack.job(job_id)["state"] for job_id in ids} == {"available"}
    with stack.serving("--queue", "resting") as worker:
        for job_id in ids:
            stack.reaches(job_id)
        assert [run["priority"] for run in worker.events(key)] == sorted(priorities)
