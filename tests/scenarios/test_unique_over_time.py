"""A unique job goes on blocking after it has finished, for as long as it would on Oban."""

import json
import random
import threading
import time
from contextlib import suppress

from tests.scenarios.banks import charge, shell_command
from tests.scenarios.harness import keyword
from tests.scenarios.stages import alone, on


@on("postgres", "redis", "live")
def test_a_period_holds_after_the_first_job_has_finished_with_many_producers(stage):
    keys, chance = [f"key-{n}" for n in range(15)], random.Random(12)
    with stage.bank() as bank:
        bank.start(count=3)
        inserted = {key: [] for key in keys}
        for _ in range(2):
            # Two producers take each order, so that they meet on every key.
            orders = [chance.sample(keys, len(keys)) for _ in range(2)] * 2
            unique = keyword(period=600)
            asked = [bank.ask(insert_each=[charge(k, unique=unique) for k in o]) for o in orders]
            for order, job_id in zip(orders, asked, strict=True):
                for key, result in zip(order, bank.answer(job_id), strict=True):
                    inserted[key].append(result)
            for key in keys:
                bank.answer(bank.awaits(key)[0]["id"])
        bank.settle()
        assert {key: bank.attempts(key) for key in keys} == {key: [1] for key in keys}
        for key, results in inserted.items():
            assert {result["id"] for result in results} == {bank.events(key)[0]["id"]}
            assert [result["conflict"] for result in results].count(False) == 1


@on("postgres", "redis", "live")
def test_duplicates_that_reach_the_server_at_the_same_moment_run_once(stage):
    keys, meetings = [f"key-{n}" for n in range(8)], {}

    def in_step(request, forward):
        """The first three requests for one key go on together, if three come."""
        args = json.dumps(json.loads(request.body)["args"])
        meeting = meetings.setdefault(args, threading.Barrier(3, timeout=1))
        with suppress(threading.BrokenBarrierError):
            meeting.wait()
        meeting.abort()
        return forward()

    with stage.bank() as bank:
        # Its limit of one gives each process one producer.
        bank.start("--queue", bank.single, count=3)
        order = {"key": "teller", "insert_each": [charge(k, unique=True) for k in keys]}
        with bank.proxy.during(in_step, "POST /jobs", '"unique"'):
            asked = [bank.put("teller", order, queue=bank.single) for _ in "123"]
            results = [bank.answer(job_id) for job_id in asked]
        bank.start()
        bank.settle()
        assert {key: bank.attempts(key) for key in keys} == {key: [1] for key in keys}
        assert {len({one["id"] for one in some}) for some in zip(*results, strict=True)} == {1}


@on("postgres", "redis", "live")
def test_each_period_admits_one_job(stage):
    job = charge("a", unique=keyword(period=15))

    def admit_one():
        first = bank.tell(insert=job)
        inserted_by = time.monotonic()
        bank.answer(first["id"])
        assert (first["conflict"], bank.tell(insert=job)["conflict"]) == (False, True)
        return inserted_by

    with stage.bank() as bank:
        bank.start()
        time.sleep(max(0, admit_one() + 15.1 - time.monotonic()))
        admit_one()
        assert bank.attempts("a") == [1, 1]


@alone
@on("postgres", "live")
def test_unique_for_ever_outlasts_the_servers_pruning(stage):
    prune = stage.server == "live" and shell_command("OJS_DELETE_FINISHED_JOBS")
    scripts = {"paid": ["ok"], "snoozed": ["snooze"], "failed": ["error"]}
    jobs = [charge(key, {"script": s}, unique=True, max_attempts=1) for key, s in scripts.items()]
    jobs.append(charge("quarterly", unique=keyword(period=90 * 86_400)))
    with stage.bank() as bank:
        bank.start()
        first = bank.tell(insert_each=jobs)
        bank.awaits("snoozed", "done")
        bank.settle()
        (prune or bank.double.prune)()
        paid, snoozed, failed, quarterly = bank.tell(insert_each=jobs)
        assert paid == {"id": first[0]["id"], "conflict": True}
        assert quarterly == {"id": first[3]["id"], "conflict": True}
        # On Oban a discarded job blocks nothing, unless its state is listed.
        assert (snoozed["conflict"], failed["conflict"]) == (True, False)
        bank.reaches(failed["id"])
        assert [len(bank.events(key)) for key in scripts] == [1, 2, 2]
