"""A moved job runs once and on time, and obeys its row until then."""

import time

import pytest

from tests.bridge.bench import PROBE, SINGLE
from tests.scenarios.harness import until
from tests.scenarios.proxy import hang_up, lose_reply, refuse

MONTH = 30 * 24 * 3600
BARE = "Oban.Engines.Basic"
OF_PROBE = 'where(Oban.Job, worker: "Shop.Workers.Probe", state: "scheduled")'


def move(bench, worker="Probe", options=f"schedule_in: {MONTH}"):
    """The row as it was, and its job."""
    before = bench.row(bench.insert(worker, options))
    bench.route(**{worker: "ojs"})
    assert bench.eval(f"OJS.move({worker})") == "ok"
    [body] = bench.pushed(f"shop.workers.{worker.lower()}")
    return before, bench.server.job(body["id"])


def review(bench):
    bench.eval("rounds(OJS.Moved); work()")


def test_no_node_can_fetch_a_moved_row(bench):
    before, job = move(bench)
    assert job["state"] == "scheduled"
    assert bench.eval(f"length(fetch({2 * MONTH}, {BARE}))") == 0
    assert bench.row(before["id"]) | {"scheduled_at": 0} == before | {"scheduled_at": 0}
    review(bench)
    assert bench.eval("OJS.move(Probe)") == "ok"
    assert "0 jobs to move" in bench.node.printed
    assert (bench.state(job), len(bench.pushed())) == ("scheduled", 1)


@pytest.mark.parametrize(
    "call",
    [
        "Oban.cancel_job(ROW)",
        "Oban.delete_job(ROW)",
        f"Oban.cancel_all_jobs({OF_PROBE})",
        f"Oban.delete_all_jobs({OF_PROBE})",
        "Oban.delete_all_jobs(Oban.Job)",
        f"Oban.cancel_all_jobs(where(Oban.Job, [j], j.scheduled_at < ^ago(-{2 * MONTH})))",
        f"Oban.Repo.delete_all(conf(), {OF_PROBE})",
        f"{BARE}.cancel_all_jobs(conf(), Oban.Job)",
    ],
)
def test_a_row_that_is_cancelled_or_deleted_takes_its_job_with_it(bench, call):
    before, job = move(bench)
    bench.eval(call.replace("ROW", str(before["id"])))
    review(bench)
    assert bench.state(job) == "cancelled"
    assert [row["state"] for row in bench.rows()] in ([], ["cancelled"])
    assert bench.eval('rows(where(Oban.Job, queue: "oban2ojs"))') == []


@pytest.mark.parametrize("route", ["ojs", "oban"])
def test_a_moved_job_still_blocks_its_duplicates(bench, route):
    before, _ = move(bench, "Single")
    bench.route(Single=route)
    duplicate = f'Oban.insert!(Single.new(%{{name: "{bench.name}"}}))'
    shown = f"job = {duplicate}; [job.id, DateTime.to_unix(job.scheduled_at)]"
    for _ in range(2):
        assert bench.eval(shown) == [before["id"], before["scheduled_at"]]
        review(bench)
    assert (bench.ran(), len(bench.pushed(SINGLE))) == ([], 1)


def test_a_job_from_before_the_cutover_takes_its_key_in_ojs_but_is_no_duplicate(bench):
    twin = f'Single.new(%{{name: "{bench.name}"}}, schedule_in: 3600)'
    bench.eval(f"for _ <- 1..2, do: Oban.Repo.insert(conf(), {twin})")
    bench.route(Single="ojs")
    assert bench.eval("OJS.move(Single)") == "ok"
    stored = {body["id"]: "unique" in body["options"] for body in bench.pushed(SINGLE)}
    assert sorted(stored.values()) == [False, True]
    assert [bench.server.job(job_id)["state"] for job_id in stored] == ["scheduled"] * 2


@pytest.mark.parametrize("fields", [":args", ":meta", ":args, :scheduled_at"])
def test_replace_reaches_a_moved_job(bench, fields):
    before, job = move(bench, "Single")
    options = f"schedule_in: 600, meta: %{{k: 1}}, replace: [scheduled: [{fields}]]"
    bench.insert("Single", options, note="new")
    review(bench)
    [row] = bench.rows("Single")
    due = time.time() + 600 if "scheduled_at" in fields else before["scheduled_at"]
    assert (bench.state(job), row["state"]) == ("cancelled", "scheduled")
    assert row["scheduled_at"] == pytest.approx(due, abs=30)
    assert bench.eval("OJS.move(Single)") == "ok"
    again = bench.server.job(bench.pushed(SINGLE)[-1]["id"])
    assert (again["state"], "new" in str(again)) == ("scheduled", ":args" in fields)


def test_a_rollback_gives_the_row_its_time_again_once_ojs_has_let_go(bench):
    before, job = move(bench)
    bench.route()
    for fault in (hang_up, refuse(404)):
        with bench.proxy.during(fault, "* /jobs/*"):
            review(bench)
        assert bench.eval(f"length(fetch({2 * MONTH}))") == 0
    bench.proxy.on("DELETE /jobs/*", lose_reply(502))
    review(bench)
    review(bench)
    assert (bench.row(before["id"]), bench.state(job)) == (before, "cancelled")


@pytest.mark.parametrize("route", ["ojs", "oban"])
def test_a_row_completes_when_its_job_has_run(bench, route):
    before = bench.row(bench.insert(options="schedule_in: 1"))
    bench.route(Probe="ojs")
    bench.eval(f"OJS.Moved.add(conf(), OJS.Rows.get(conf(), {before['id']}))")
    [job] = until(lambda: bench.take(bench.shop.queue("payments")))
    bench.ack(job)
    bench.route(Probe=route)
    until(lambda: review(bench) or bench.row(before["id"])["state"] == "completed")
    assert bench.job_of(before["id"])["id"] == job["id"]
    assert (bench.row(before["id"])["scheduled_at"], bench.ran()) == (before["scheduled_at"], [])


@pytest.mark.parametrize("route", ["ojs", "oban"])
@pytest.mark.parametrize("taken", [False, True])
def test_a_row_that_is_made_due_does_not_run_beside_its_job(bench, route, taken):
    row = bench.insert(options="schedule_in: 1" if taken else "schedule_in: 100")
    bench.route(Probe="ojs")
    bench.eval(f"OJS.Moved.add(conf(), OJS.Rows.get(conf(), {row}))")
    [job] = bench.pushed()
    if taken:
        until(lambda: bench.take(bench.shop.queue("payments")))
    bench.route(Probe=route)
    # As `replace` or `retry_job` would. The row is fetched again while its record is reviewed.
    bench.eval(f"set({row}, scheduled_at: ago(1)); work()")
    bench.eval(f"""
    set({row}, scheduled_at: ago(1))
    [job] = fetch()
    rounds(OJS.Moved)
    OJS.Engine.Basic.snooze_job(conf(), job, elem(OJS.Relay.perform(job), 1))
    """)
    assert (bench.ran(), len(bench.pushed())) == ([], 1)
    review(bench)
    assert bench.state(job) == ("active" if taken else "cancelled")
    assert len(bench.ran() + bench.pushed()) == (1 if taken else 2)
    assert bench.row(row)["state"] == "completed"


@pytest.mark.parametrize("stored", [False, True])
def test_an_interrupted_move_is_finished_by_the_next(bench, stored):
    bench.insert(options=f"schedule_in: {MONTH}")
    bench.route(Probe="ojs")
    bench.proxy.on("POST /jobs", lose_reply() if stored else refuse(502))
    with bench.proxy.during(hang_up, "GET /jobs/*"):
        assert "were not sent" in bench.eval("OJS.move(Probe)")[1]
    bench.eval("for row <- rows(), do: set(row.id, inserted_at: ago(40))")
    assert bench.eval("OJS.move(Probe)") == "ok"
    [body] = bench.pushed(PROBE)
    assert bench.state(body) == "scheduled"


def test_a_job_that_ojs_refuses_keeps_its_row(bench):
    before = bench.row(bench.insert(options=f"schedule_in: {MONTH}"))
    bench.route(Probe="ojs")
    bench.proxy.on("POST /jobs", refuse(400))
    assert "1 jobs of Shop.Workers.Probe stay on Oban" in bench.eval("OJS.move(Probe)")[1]
    assert bench.row(before["id"]) == before
