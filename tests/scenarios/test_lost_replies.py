"""A request whose reply is lost takes effect once, whether or not the server had acted on it."""

import itertools
import json
import time
from contextlib import suppress
from urllib.error import HTTPError

import pytest

from tests.scenarios.banks import charge
from tests.scenarios.harness import keyword
from tests.scenarios.proxy import cut_off, lose_reply, refuse
from tests.scenarios.stages import on

EVERY_SERVER = on("redis", "postgres", "spec", "live")


def after_the_job_has_run(status):
    """A job that is sent again so late would run again, even under the same id."""

    def fault(request, forward):
        forward()
        time.sleep(1)
        return refuse(status)(request, forward)

    return fault


FAULTS = {
    "hung-up": lose_reply(),
    "cut-off": cut_off,
    "502-after": lose_reply(502),
    # The PostgreSQL server reads a job back after storing it, and answers 404 if that fails.
    "404-after": lose_reply(404),
    "504-late": after_the_job_has_run(504),
    "502-before": refuse(502),
}


def check(bank, rules, attempts):
    """`attempts` has the runs that each key should get, of which the last succeeds."""
    for key in attempts:
        bank.awaits(key, "done")
    bank.settle()
    assert {key: bank.attempts(key) for key in attempts} == attempts
    assert all(rule.struck_at for rule in rules)


@EVERY_SERVER
def test_an_insert(stage):
    with stage.bank() as bank:
        bank.start()
        rules, ids = [], {}
        for name, fault in FAULTS.items():
            inside, outside = f"handler-{name}", f"command-{name}"
            rules += [bank.proxy.on("POST /jobs", fault, key) for key in (inside, outside)]
            asked = bank.ask(insert=charge(inside))
            ids[outside] = bank.enqueue(bank.type("charge"), {"key": outside})["id"]
            ids[inside] = bank.answer(asked)["id"]
        check(bank, rules, {key: [1] for key in ids})
        assert {key: bank.events(key)[0]["id"] for key in ids} == ids


@EVERY_SERVER
def test_an_insert_that_arrives_after_its_resend_has_ended(stage):
    def hold_back(request, forward):
        late.append(json.loads(request.body))
        return refuse(504)(request, forward)

    jobs = {
        "completed": charge("completed"),
        "discarded": charge("discarded", {"script": ["error"]}, max_attempts=1),
        "cancelled": charge("cancelled", schedule_in=3600),
    }
    with stage.bank() as bank:
        bank.start()
        late = []
        for key in jobs:
            bank.proxy.on("POST /jobs", hold_back, f'"key":"{key}"')
        ids = [job["id"] for job in bank.tell(insert_each=list(jobs.values()))]
        bank.tell(cancel=ids[-1])
        assert [bank.reaches(job_id)["state"] for job_id in ids] == list(jobs)
        assert [body["id"] for body in late] == ids
        for body in late:
            body["options"].pop("delay_until", None)
            # Only the Redis server takes an id again.
            with suppress(HTTPError):
                bank.request("POST", "/v1/jobs", body)
        assert [bank.reaches(job_id)["state"] for job_id in ids] == list(jobs)
        assert [bank.attempts(key) for key in jobs] == [[1], [1], []]


@EVERY_SERVER
def test_insert_all(stage):
    with stage.bank() as bank:
        bank.start()
        keys = {name: [f"{name}-{n}" for n in range(4)] for name in FAULTS}
        rules = [bank.proxy.on("POST /jobs/batch", FAULTS[name], name) for name in keys]
        asked = {name: bank.ask(insert_all=[charge(key) for key in keys[name]]) for name in keys}
        check(bank, rules, {key: [1] for name in keys for key in keys[name]})
        for name, job_id in asked.items():
            assert bank.answer(job_id) == [bank.events(key)[0]["id"] for key in keys[name]]


@on("redis", "live")
def test_a_batch_that_was_stored_in_part(stage):
    """The Redis server stores a batch's jobs one by one."""
    with stage.bank() as bank:
        bank.start()
        rule = bank.proxy.on("POST /jobs/batch", store_two_jobs(bank))
        bank.tell(insert_all=[charge(key) for key in "abcd"])
        check(bank, [rule], {key: [1] for key in "abcd"})


def store_two_jobs(bank):
    def fault(request, forward):
        bank.request("POST", "/v1/jobs/batch", {"jobs": json.loads(request.body)["jobs"][:2]})
        time.sleep(1)
        return refuse(500)(request, forward)

    return fault


@EVERY_SERVER
def test_a_unique_insert_is_no_duplicate_of_itself(stage):
    with stage.bank() as bank:
        bank.start()
        rules = []
        for name, fault in FAULTS.items():
            # One unique insert can take several requests.
            rules.append(rule := bank.proxy.on("POST /jobs", fault, times=2))
            first, again = bank.tell(insert_each=[charge(name, unique=keyword(period=600))] * 2)
            rule.times = 0
            assert (first["conflict"], again) == (False, {"id": first["id"], "conflict": True})
        check(bank, rules, {name: [1] for name in FAULTS})


@EVERY_SERVER
@pytest.mark.parametrize("route", ["POST /jobs", "POST /workers/ack"], ids=["copy", "ack"])
def test_a_snooze(stage, route):
    with stage.bank() as bank:
        rules = []
        for name, fault in FAULTS.items():
            job_id = bank.put("charge", {"key": name, "script": ["snooze"]}, max_attempts=3)
            rules.append(bank.proxy.on(route, fault, job_id))
        bank.start()
        check(bank, rules, {name: [1, 2] for name in FAULTS})


@on("redis", "postgres", "live")
@pytest.mark.parametrize("workers", [1, 3])
def test_a_nack_never_fails_the_next_attempt(stage, workers):
    with stage.bank() as bank:

        def once_the_retry_runs(request, forward):
            forward()
            bank.awaits("overtaken", count=2)
            return refuse(504)(request, forward)

        bank.start(count=workers)
        faults, rules, ids = FAULTS | {"overtaken": once_the_retry_runs}, [], []
        for name, fault in faults.items():
            ids.append(bank.put("charge", {"key": name, "script": ["error"], "sleep": 1500}, 3))
            rules.append(bank.proxy.on("POST /workers/nack", fault, ids[-1]))
        check(bank, rules, {name: [1, 2] for name in faults})
        ended = [bank.reaches(job_id) for job_id in ids]
        assert {(job["state"], len(job["errors"])) for job in ended} == {("completed", 1)}


@EVERY_SERVER
def test_a_workflow(stage):
    shapes = {"chain": {"a": "", "b": "a"}, "diamond": {"a": "", "b": "a", "c": "a", "d": "bc"}}
    shapes |= {"fan-in": {"a": "", "b": "", "c": "ab"}}
    with stage.bank() as bank:
        bank.start()
        rules, keys = [], []
        for (name, fault), (shape, graph) in itertools.product(FAULTS.items(), shapes.items()):
            flow = f"{name}-{shape}-"
            # A diamond is sent in stages, each of which is a workflow.
            rules.append(bank.proxy.on("POST /workflows", every_other(fault), flow, times=6))
            steps = [charge(flow + s, deps=[flow + d for d in deps]) for s, deps in graph.items()]
            bank.ask(workflow=steps)
            keys += [flow + step for step in graph]
        check(bank, rules, {key: [1] for key in keys})


@EVERY_SERVER
@pytest.mark.parametrize("name", ["hung-up", "504-late"])
def test_a_tick(stage, name):
    with stage.bank() as bank:
        bank.cli("cron")
        bank.start(count=2)
        rules = [bank.proxy.on("POST /jobs", FAULTS[name], text) for text in ('"tick"', '"leap"')]
        bank.answer(bank.fire("leap"))
        check(bank, rules, {"leap": [1]})


def every_other(fault):
    turns = itertools.cycle([fault, lambda _, forward: forward()])
    return lambda request, forward: next(turns)(request, forward)
