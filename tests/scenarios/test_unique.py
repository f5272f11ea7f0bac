"""A duplicate is a conflict, and a job that Oban would have inserted is never dropped."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.scenarios.harness import job, keyword, new_key

# These also run on the double that imitates the PostgreSQL server.
QUIRKS_MATTER = True
LATER = {"schedule_in": 600}


def test_a_duplicate_returns_the_job_in_the_way(stack):
    key = new_key()
    first = stack.insert({"key": key, "a": 1, "b": "<é>"}, "Once", **LATER)
    again = stack.enqueue("app.once", {"b": "<é>", "a": 1, "key": key})
    assert (first["conflict"], again) == (False, {"id": first["id"], "conflict": True})
    assert not stack.insert({"key": key, "a": 2}, "Once")["conflict"]
    assert not stack.insert({"key": key, "a": 1, "b": "<é>"}, "Once", unique=False)["conflict"]


def test_simultaneous_duplicates_are_no_error(stack):
    args = {"key": new_key()}
    with ThreadPoolExecutor(5) as threads:
        results = list(threads.map(lambda _: stack.insert(args, "Once", **LATER), range(5)))
    assert len({result["id"] for result in results}) == 1


def test_a_waiting_job_stops_blocking_after_the_period(stack):
    args, unique = {"key": new_key()}, keyword(period=1)
    first = stack.insert(args, unique=unique, **LATER)
    time.sleep(1.1)
    second = stack.insert(args, unique=unique, **LATER)
    assert not second["conflict"]
    assert stack.job(first["id"])["state"] == stack.job(second["id"])["state"] == "scheduled"


def test_the_period_can_count_from_the_schedule(stack):
    args, unique = {"key": new_key()}, keyword(period=1, timestamp=":scheduled_at")
    stack.insert(args, unique=unique, **LATER)
    time.sleep(1.1)
    assert stack.insert(args, unique=unique)["conflict"]


def test_a_completed_job_blocks_within_its_period(stack):
    args = {"key": new_key()}
    stack.reaches(stack.insert(args, "Once")["id"])
    assert stack.insert(args, "Once")["conflict"]


@pytest.mark.parametrize(("script", "blocks"), [("ok", True), ("discard", False)])
def test_an_endless_period_follows_the_states(stack, script, blocks):
    args = {"key": new_key(), "script": [script]}
    stack.reaches(stack.insert(args, unique=True)["id"])
    assert stack.insert(args, unique=True)["conflict"] == blocks


def test_a_job_that_the_pruner_would_have_removed_does_not_block(stack):
    args = {"key": new_key()}
    stack.reaches(stack.insert(args, unique=True, schedule_in=-7200)["id"])
    second = stack.insert(args, unique=True, **LATER)
    assert not second["conflict"]
    assert stack.job(second["id"])["state"] == "scheduled"


def test_a_running_job_can_schedule_its_successor(stack):
    args, unique = {"key": new_key(), "sleep": 3000}, keyword(states=[":scheduled", ":available"])
    first = stack.insert(args, unique=unique)
    stack.reaches(first["id"], "active")
    assert not stack.insert(args, unique=unique, **LATER)["conflict"]


def test_keys_narrow_the_comparison_and_the_job_keeps_all_its_args(stack):
    key, unique = new_key(), keyword(keys=[":key"], period=":infinity")
    first = stack.insert({"key": key, "rest": 1}, unique=unique)
    assert stack.insert({"key": key, "rest": 2}, unique=unique)["conflict"]
    assert stack.reaches(first["id"])["result"] == {"key": key, "rest": 1}
    assert stack.runs(key, 1)[0]["meta"] == {}


def test_jobs_without_any_of_the_keys_never_collide(stack):
    args, unique = {"key": new_key()}, keyword(keys=[":absent"])
    assert not any(stack.insert(args, unique=unique, **LATER)["conflict"] for _ in range(2))


def test_meta_tells_jobs_apart(stack):
    key, unique = new_key(), keyword(fields=[":worker", ":meta"], keys=[":slug"])
    metas = [{"slug": f"{key}a"}, {"slug": f"{key}b"}, {"slug": f"{key}b", "other": 1}]
    results = [
        stack.insert({"n": n}, unique=unique, meta=meta, **LATER) for n, meta in enumerate(metas)
    ]
    assert [result["conflict"] for result in results] == [False, False, True]


def test_a_job_with_fewer_args_is_not_taken_for_one_with_keys(stack):
    key = new_key()
    stack.insert({"key": key, "rest": 1}, unique=keyword(keys=[":key"]), **LATER)
    assert not stack.insert({"key": key}, unique=keyword(period=60), **LATER)["conflict"]


def test_a_bulk_insert_ignores_uniqueness(stack):
    args = {"key": new_key()}
    first = stack.insert(args, "Once", **LATER)["id"]
    assert len({first, *stack.drive(insert_all=[job(args, "Once", **LATER)] * 2)}) == 3


def test_a_snoozed_job_is_judged_by_its_copy(stack):
    args = {"key": new_key(), "script": ["snooze"], "seconds": 600}
    first = stack.insert(args, unique=True)["id"]
    stack.reaches(first)
    assert stack.insert(args, unique=True) == {"id": first, "conflict": True}
    stack.drive(cancel=first)
    assert not stack.insert(args, unique=True, **LATER)["conflict"]


def test_replace_debounces_to_one_run_with_the_last_args(stack):
    key = new_key()
    options = {
        "unique": keyword(keys=[":key"], period=":infinity"),
        "replace": keyword(scheduled=[":args", ":scheduled_at"]),
    }
    results = [
        stack.insert({"key": key, "n": n}, schedule_in=delay, tags=[f"t{n}"], **options)
        for n, delay in enumerate([600, 700, 0])
    ]
    assert [result["conflict"] for result in results] == [False, True, True]
    ended = [stack.reaches(result["id"])["state"] for result in results]
    assert ended == ["cancelled", "cancelled", "completed"]
    assert [(run["args"]["n"], run["tags"]) for run in stack.runs(key, 1)] == [(2, ["t0"])]


def test_replace_leaves_other_states_and_unset_fields_alone(stack):
    args, unique = {"key": new_key()}, keyword(period=60)
    first = stack.insert(args, unique=unique, tags=["kept"], **LATER)["id"]
    for replace in (keyword(available=[":priority"]), [":tags", ":scheduled_at"]):
        assert stack.insert(args, unique=unique, replace=replace, priority=5)["id"] == first
    assert stack.job(first)["state"] == "scheduled"
