"""A row reaches OJS once, through faults of the server and of the node."""

import json
import time
from dataclasses import replace

import pytest

from tests.bridge.bench import PROBE, SINGLE, old_id
from tests.scenarios.harness import Stack
from tests.scenarios.proxy import Proxy, database_away, hang_up, lose_reply, refuse


def sending(job_id):
    return f'meta: %{{"ojs_state" => "sending", "ojs_id" => "{job_id}"}}'


def test_a_fresh_row_takes_one_request(bench):
    bench.route(Probe="ojs")
    bench.proxy.forwarded.clear()
    _, job = bench.send()
    assert [(r.method, r.path) for _, r in bench.proxy.forwarded] == [("POST", "/jobs")]
    assert (job["args"], bench.ran()) == ([{"name": bench.name}], [])


@pytest.mark.parametrize("status", [None, 404, 500, 502, 504])
def test_a_job_whose_reply_is_lost_is_not_sent_again(bench, status):
    bench.route(Probe="ojs")
    bench.proxy.on("POST /jobs", lose_reply(status))
    bench.send()
    assert len(bench.pushed()) == 1


@pytest.mark.parametrize("route", ["ojs", "oban"])
def test_a_404_from_a_server_without_its_database_is_not_believed(bench, route):
    bench.route(Probe="ojs")
    job_id = old_id()
    body = {"id": job_id, "type": PROBE, "args": [{}], "options": {"queue": "elsewhere"}}
    bench.server.request("POST", "/v1/jobs", body)
    row = bench.insert(options=f"max_attempts: 1, {sending(job_id)}")
    bench.route(Probe=route)
    with bench.proxy.during(database_away("postgres")):
        bench.work(3)
    with bench.proxy.during(refuse(404), "GET /jobs/*"):
        bench.work(3)
    bench.proxy.on(f"GET /jobs/{job_id}", refuse(404), times=7)
    bench.work(2)
    assert (bench.job_of(row)["id"], bench.pushed(), bench.ran()) == (job_id, [], [])


def test_a_snooze_keeps_the_marks_and_spends_nothing(bench):
    bench.route(Probe="ojs")
    row = bench.insert(options="max_attempts: 1, meta: %{k: 1}")
    with bench.proxy.during(hang_up, "GET /jobs/*"), bench.proxy.during(lose_reply(), "POST /jobs"):
        bench.work(3)
    [pushed] = bench.pushed()
    found = bench.row(row)
    assert (found["state"], found["attempt"], found["max_attempts"]) == ("scheduled", 0, 1)
    assert found["meta"] == {"k": 1, "ojs_id": pushed["id"], "ojs_state": "sending"}
    bench.route()
    bench.work()
    assert (bench.job_of(row)["id"], bench.ran()) == (pushed["id"], [])


def test_a_request_that_may_be_in_flight_is_waited_for(bench):
    bench.route(Probe="ojs")
    row = bench.insert()
    bench.proxy.on("POST /jobs", refuse(504))
    bench.work(3)
    assert (bench.pushed(), bench.row(row)["state"]) == ([], "scheduled")
    bench.eval(f"set({row}, {sending(old_id())})")
    bench.work()
    assert [body["id"] for body in bench.pushed()] == [bench.job_of(row)["id"]]


def test_a_503_with_retry_after_is_not_answered_with_the_same_request(bench):
    bench.route(Probe="ojs")
    row = bench.insert()
    busy = refuse(503, retry_after=1)
    # As a server would answer a body of blanks.
    blank = bench.proxy.on("POST /jobs", refuse(400), containing="    ")
    bench.proxy.on("POST /jobs", lambda request, forward: forward() and busy(request, forward))
    bench.work(2)
    assert [body["id"] for body in bench.pushed()] == [bench.job_of(row)["id"]]
    assert (len(blank.struck_at), bench.ran()) == (1, [])


def test_a_relay_that_times_out_makes_the_other_rows_wait(bench):
    bench.route(Probe="ojs")
    bench.insert()
    bench.eval("""
    [job] = fetch()
    failure = %{kind: :error, reason: %{__struct__: Oban.TimeoutError}, stacktrace: []}
    OJS.Engine.Basic.discard_job(conf(), %{job | unsaved_error: failure})
    """)
    assert bench.eval("OJS.Link.down?(conf())")


def test_a_rollback_waits_only_for_the_request_that_met_the_outage(bench):
    bench.route(Probe="ojs")
    for number in range(5):
        bench.insert(name=str(number))
    bench.proxy.go_down()
    bench.work()
    bench.route()
    bench.work()
    assert (len(bench.ran()), bench.pushed()) == (4, [])


def test_a_rollback_waits_for_no_request_that_found_no_server(bench):
    def closing(request, forward):
        reply = forward()
        return replace(reply, headers=reply.headers | {"Connection": "close"})

    with Proxy(bench.server.url) as bench.proxy, bench.proxy.during(closing):
        bench.route(Probe="ojs")
    bench.insert(options="max_attempts: 1")
    bench.work()
    assert "will be tried again: no request was sent: {:failed_connect" in bench.log
    bench.route()
    bench.work()
    assert bench.ran() == ["oban probe  1/1"]


@pytest.mark.parametrize("status", [429, 503])
def test_no_request_comes_before_retry_after(bench, status):
    bench.route(Probe="ojs")
    limited = bench.proxy.on("GET /manifest", refuse(status, retry_after=1))
    bench.proxy.forwarded.clear()
    while not bench.proxy.forwarded:
        bench.eval("rounds(OJS.Link)")
        time.sleep(0.1)
    assert bench.proxy.forwarded[0][0] - limited.struck_at[0] > 0.99
    bench.send()


@pytest.mark.parametrize("stored", [False, True])
def test_a_node_that_dies_with_a_row_costs_it_nothing(bench, stored):
    bench.route(Probe="ojs")
    row = bench.insert(options="max_attempts: 1")
    if stored:
        with bench.proxy.during(hang_up, "GET *"), bench.proxy.during(lose_reply(), "POST /jobs"):
            bench.eval("for job <- fetch(), do: OJS.Relay.perform(job)")
    else:
        bench.eval("length(fetch())")
    # Lifeline discards an orphan that has no attempt left.
    assert (bench.row(row)["state"], bench.row(row)["attempt"]) == ("executing", 0)
    bench.eval("rounds(OJS.Link)")
    assert bench.row(row)["state"] == "executing"
    bench.eval(f"set({row}, attempted_at: ago(61)); rounds(OJS.Link); work()")
    assert (bench.job_of(row)["max_attempts"], len(bench.pushed())) == (1, 1)


def test_a_long_job_that_runs_on_oban_is_not_freed(bench):
    row = bench.insert()
    bench.eval(f"fetch(); set({row}, attempted_at: ago(600)); rounds(OJS.Link)")
    assert (bench.row(row)["state"], bench.row(row)["attempt"]) == ("executing", 1)


def test_a_relay_that_crashes_on_the_last_attempt_is_tried_again(bench):
    bench.route(Probe="ojs")
    row = bench.insert(options="max_attempts: 1")
    bench.eval("for job <- fetch(), do: OJS.Engine.Basic.discard_job(conf(), job)")
    bench.work()
    assert bench.job_of(row)["max_attempts"] == 1


def test_a_cancel_outlasts_a_dead_node_and_a_database_that_is_away(bench):
    bench.route(Probe="ojs")
    row, job = bench.send()
    bench.eval(f"Oban.cancel_job({row})")
    bench.eval("for job <- fetch(), do: set(job.id, attempted_at: ago(61)); rounds(OJS.Link)")
    with bench.proxy.during(database_away("postgres")):
        bench.work(2)
    assert bench.state(job) == "available"
    bench.work()
    assert bench.state(job) == "cancelled"


def test_a_cancel_outlasts_404s_from_a_server_that_says_it_is_healthy(bench):
    bench.route(Probe="ojs")
    row = bench.insert(options=sending(old_id()))
    bench.work()
    job = bench.job_of(row)
    bench.eval(f"Oban.cancel_job({row})")
    with bench.proxy.during(refuse(404), "* /jobs/*"):
        bench.work(3)
    bench.work()
    assert bench.state(job) == "cancelled"


def test_a_row_that_is_cancelled_as_it_is_sent_has_its_job_cancelled(bench):
    bench.route(Probe="ojs")
    row = bench.insert()
    bench.eval(f"""
    [job] = fetch()
    Oban.cancel_job({row})
    OJS.Engine.Basic.snooze_job(conf(), job, elem(OJS.Relay.perform(job), 1))
    """)
    bench.work()
    assert (bench.row(row)["state"], bench.pushed()) == ("cancelled", [])


@pytest.mark.parametrize(
    ("call", "state"),
    [
        ("Oban.delete_job(ROW)", "cancelled"),
        ('Oban.delete_all_jobs(where(Oban.Job, queue: "payments"))', "cancelled"),
        ('Oban.cancel_all_jobs(where(Oban.Job, queue: "payments"))', "cancelled"),
        ('Oban.delete_all_jobs(where(Oban.Job, state: "completed"))', "available"),
    ],
)
def test_cancelling_or_deleting_a_sent_row_reaches_its_job(bench, call, state):
    bench.route(Probe="ojs")
    row, job = bench.send()
    bench.eval(call.replace("ROW", str(row)))
    bench.work()
    assert bench.state(job) == state


@pytest.mark.parametrize("mark", ["moving", "sending"])
def test_a_row_that_an_earlier_bridge_released_keeps_its_time(bench, mark):
    meta = sending(old_id()) if mark == "sending" else 'meta: %{"ojs_state" => "moving"}'
    row = bench.insert(options=f"schedule_in: 3600, {meta}")
    before = bench.row(row)
    bench.eval(f'set({row}, state: "available")')
    bench.work(2)
    assert (bench.row(row), bench.ran()) == (before | {"meta": {}}, [])


def test_a_row_that_an_earlier_bridge_died_with_gets_its_attempt_back(bench):
    row = bench.insert(options=f"max_attempts: 1, {sending(old_id())}")
    bench.eval(f'set({row}, state: "executing", attempt: 1, attempted_at: ago(61))')
    bench.eval("rounds(OJS.Link)")
    bench.work(2)
    assert bench.ran() == ["oban probe  1/1"]


def test_a_job_over_the_limit_stays_on_oban(bench):
    bench.route(Probe="ojs")
    bench.insert(padding="x" * 1_000_000)
    bench.work(2)
    assert (bench.ran(), bench.pushed()) == (["oban probe  1/3"], [])
    assert "of Shop.Workers.Probe stays on Oban: it takes 1000" in bench.log


def test_meta_over_the_specifications_cap_goes_there_and_back(bench):
    bench.route(Probe="ojs")
    row, job = bench.send(options='meta: %{k: String.duplicate("m", 70_000)}')
    assert ("meta_in" in job["meta"]["oban2ojs"]) == (not bench.server.backend)
    bench.route()
    bench.rescue()
    assert (bench.row(row)["meta"]["k"], bench.ran()) == ("m" * 70_000, ["oban probe  1/3"])


def test_a_job_that_comes_back_before_oban_has_ended_its_sending_still_runs(bench):
    bench.route(Probe="ojs")
    row = bench.insert()
    bench.eval("[job] = fetch(); :ok = OJS.Relay.perform(job); Process.put(:job, job); :ok")
    bench.hand_back(bench.job_of(row)["queue"])
    bench.eval("rounds(OJS.Returns); OJS.Engine.Basic.complete_job(conf(), Process.get(:job))")
    bench.work()
    assert bench.ran() == ["oban probe  1/3"]


def test_a_404_for_the_manifest_does_not_hide_what_the_server_is(bench):
    bench.route(Probe="ojs")
    bench.proxy.on("GET /manifest", refuse(404))
    bench.eval("rounds(OJS.Link)")
    assert bench.eval("OJS.Remote.known().backend") == (bench.server.backend or None)


def test_a_finished_job_blocks_for_its_period_and_no_longer(bench):
    bench.route(Single="ojs")
    _, first = bench.send("Single")
    bench.ack(*bench.take(first["queue"]))
    # As the Pruner would.
    prune = "Oban.Repo.delete_all(conf(), Oban.Job)"
    bench.eval(prune)
    assert bench.send("Single")[1]["id"] == first["id"]
    bench.eval(prune)
    row = bench.insert("Single")
    bench.eval(f"set({row}, inserted_at: ago(-3700), scheduled_at: ago(1)); work()")
    assert bench.job_of(row)["id"] != first["id"]


@pytest.mark.parametrize("bench", ["redis", "postgres"], indirect=True)
@pytest.mark.parametrize("target", ["python", "go"])
@pytest.mark.toolchain
def test_a_finished_job_blocks_the_other_sides_duplicate(bench, offline, target):
    producer = Stack(offline[1](target), bench.server.url)
    bench.route(Single="ojs")
    ours = bench.send("Single", name="ours")[1]
    theirs = producer.enqueue(SINGLE, {"name": f"{bench.name}theirs"})
    for job in bench.take(ours["queue"]):
        bench.ack(job)
    assert producer.enqueue(SINGLE, {"name": f"{bench.name}ours"})["id"] == ours["id"]
    assert bench.send("Single", name="theirs")[1]["id"] == theirs["id"]
    # Both sides take their turns, or their tickets, under the same two keys.
    notes = (job for job in bench.double.requests if b'"args":["unique",' in job[2])
    assert len({json.loads(body)["args"][1] for _, _, body in notes}) == 2


def test_a_unique_job_waits_for_another_senders_turn_on_redis(bench):
    bench.route(Single="ojs")
    bench.send("Single", name="first")
    turns = [note for note in bench.pushed("oban2ojs.note") if not note["meta"]["note"]]
    assert bool(turns) == (bench.server.backend == "redis")
    if turns:
        assert bench.state(turns[0]) == "cancelled"
        # The server compares args byte by byte.
        theirs = turns[0] | {"id": old_id()}
        text = json.dumps(json.dumps(theirs, separators=(",", ":")))
        bench.eval(f'{{:ok, _note}} = OJS.Server.post("/v1/jobs", {text})')
        bench.eval("Oban.Repo.delete_all(conf(), Oban.Job)")
        row = bench.insert("Single", name="first")
        bench.work()
        assert (bench.row(row)["state"], len(bench.pushed(SINGLE))) == ("scheduled", 1)
        bench.server.request("DELETE", f"/v1/jobs/{theirs['id']}")
        bench.eval(f"set({row}, {sending(old_id())}); work()")
        assert bench.row(row)["state"] == "completed"


def test_a_cancelled_job_gives_up_its_key(bench):
    bench.route(Single="ojs")
    row, first = bench.send("Single")
    bench.eval(f"Oban.delete_job({row}); work()")
    assert bench.state(bench.send("Single")[1]) == "available"
    assert bench.state(first) == "cancelled"


@pytest.mark.parametrize("bench", ["postgres"], indirect=True)
@pytest.mark.toolchain
def test_a_job_that_the_server_has_deleted_blocks_through_its_tombstone(bench):
    bench.route(Single="ojs")
    _, first = bench.send("Single")
    ended = bench.eval(f'OJS.Wire.derived_id(["{first["id"]}", "ended", "completed"])')
    record = first | {"state": "completed"}
    bench.double.push({"id": ended, "type": "oban2ojs.note", "args": [record]})
    del bench.double.jobs[first["id"]]
    bench.eval("Oban.Repo.delete_all(conf(), Oban.Job)")
    row = bench.insert("Single")
    bench.work()
    assert (bench.row(row)["meta"]["ojs_id"], len(bench.pushed(SINGLE))) == (first["id"], 1)


def test_routes_are_published_only_when_they_differ(bench):
    for number in range(210 if bench.double else 0):
        bench.register(f"other-{number}", "other", [], "other")
    bench.route(Probe="ojs")
    bench.proxy.forwarded.clear()
    bench.eval("rounds(OJS.Link, 3)")
    assert bench.proxy.bodies("/cron") == []
    bench.server.request("DELETE", f"/v1/cron/oban2ojs-routes.{bench.shop.name}")
    bench.eval("rounds(OJS.Link, 3)")
    [entry] = map(json.loads, bench.proxy.bodies("/cron"))
    assert entry["args"][0]["queues"] == {PROBE: bench.shop.queue("payments")}


@pytest.mark.parametrize("bench", ["spec"], indirect=True)
@pytest.mark.parametrize(
    ("manifest", "words"),
    [
        ({"implementation": {"name": "ojs-backend-lite"}}, "the lite server"),
        ({"capabilities": {"delayed_jobs": False}}, "the server has no delayed_jobs"),
        ({"capabilities": {"cron_jobs": False}}, "the server has no cron_jobs"),
    ],
)
@pytest.mark.toolchain
def test_a_server_that_breaks_promises_gets_no_job(bench, manifest, words):
    bench.double.manifest = manifest
    bench.proxy.on("* /cron", refuse(501), times=9)
    bench.route(Probe="ojs")
    bench.insert()
    bench.work()
    assert (bench.ran(), bench.pushed()) == (["oban probe  1/3"], [])
    assert f"Shop.Workers.Probe stays on Oban: {words}" in bench.log
