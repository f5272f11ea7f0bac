"""Each promise of the bridge, on real Oban and a real server."""

import json
import time
from datetime import UTC, datetime, timedelta

import pytest

from tests.bridge.shop import ELIXIR
from tests.scenarios.harness import new_key, until
from tests.scenarios.proxy import hang_up, lose_reply
from tests.support.projects import run

pytestmark = pytest.mark.live


@pytest.fixture
def shop(site):
    yield site.shop
    site.proxy.is_up = True


def insert(shop, worker, name, options="[]", **args):
    args = json.dumps(json.dumps({"name": name, **args}))
    return shop.eval(f"Oban.insert!({worker}.new(Jason.decode!({args}), {options})).id")


def settled(shop, name, count=1, seconds=30):
    until(lambda: shop.effects(name).total() >= count, seconds)
    time.sleep(2)
    return dict(shop.effects(name))


def sent(site, row):
    until(lambda: site.shop.row(row)["state"] == "completed", 60)
    return site.stack.job(site.shop.row(row)["meta"]["ojs_id"])


def moved(site, row):
    record = f'from j in Oban.Job, where: j.args["row"] == {row}, select: j.args["id"]'
    return site.stack.job(site.shop.eval(f"Repo.one!({record})"))


def test_rows_that_bypass_oban_insert_are_routed(site, shop):
    site.route(Probe="ojs")
    name = new_key()
    with site.serving():
        shop.eval(f"""
        job = &Probe.new(%{{name: "{name}-#{{&1}}"}})
        Repo.insert!(job.(:repo))
        Ecto.Multi.new() |> Ecto.Multi.insert(:job, job.(:multi)) |> Repo.transaction()
        Oban.insert_all(Stream.map([:all], job))
        Repo.query!(~s|INSERT INTO oban_jobs (queue, worker, max_attempts, args)
          VALUES ('payments', 'Shop.Workers.Probe', 3, '{{"name": "{name}-sql"}}')|)
        """)
        assert settled(shop, name, 4) == {
            f"ojs probe {name}-{way} 1/3": 1 for way in ("repo", "multi", "all", "sql")
        }


def test_per_call_options_reach_ojs_and_survive_a_rollback(site, shop):
    site.route(Probe="ojs")
    name = new_key()
    options = '[queue: :order_mail, priority: 4, max_attempts: 7, tags: ["a"], meta: %{k: 1}]'
    job = sent(site, insert(shop, "Probe", name, options))
    assert (job["queue"], job["priority"], job["tags"]) == (shop.queue("order_mail"), -1, ["a"])

    site.route()
    with site.serving():
        assert settled(shop, name) == {f"oban probe {name} 1/7": 1}
    assert shop.eval(f"""
    Repo.one(from j in Oban.Job, where: j.meta["ojs_returned"] == "{job["id"]}",
      select: [j.queue, j.priority, j.tags, j.meta["k"]])
    """) == ["order_mail", 4, ["a"], 1]


def test_a_rollback_needs_no_ojs_worker(site, shop):
    site.route(Probe="ojs")
    name = new_key()
    sent(site, insert(shop, "Probe", name))
    site.route()
    assert settled(shop, name, seconds=45) == {f"oban probe {name} 1/3": 1}


def test_a_rollback_during_an_outage_runs_the_waiting_jobs_on_their_first_attempt(site, shop):
    site.route(Probe="ojs")
    site.proxy.go_down()
    until(lambda: shop.eval("OJS.Link.down?(Oban.config())"))
    name = new_key()
    row = insert(shop, "Probe", name, "[max_attempts: 1]")
    time.sleep(5)
    assert not shop.effects(name)
    shop.configure(routes="[]")
    assert settled(shop, name, seconds=45) == {f"oban probe {name} 1/1": 1}
    assert shop.row(row)["state"] == "completed"


def test_a_job_whose_reply_was_lost_is_not_run_by_oban_after_a_rollback(site, shop):
    site.route(Probe="ojs")
    name = new_key()
    site.proxy.on("POST /jobs", lose_reply(), containing=name)
    with site.serving():
        with site.proxy.during(hang_up, "GET /jobs/*"):
            row = insert(shop, "Probe", name)
            until(lambda: shop.effects(name))
            site.route(Probe="oban")
        assert sent(site, row)["state"] == "completed"
        assert settled(shop, name) == {f"ojs probe {name} 1/3": 1}


def test_a_handler_that_is_not_ready_gives_its_jobs_back(site, shop):
    site.route(Reminder="ojs")
    with site.serving():
        order = shop.eval('Repo.insert!(%Shop.Order{email: "a", cents: 1, state: "paid"}).id')
        shop.eval(f"Reminder.ask_for_review({order}, 0)")
        assert settled(shop, f"order {order}?") == {f"oban mail How was order {order}?": 1}


def test_a_job_that_ojs_refuses_runs_on_oban(site, shop):
    site.route(Probe="ojs")
    name = new_key()
    shop.eval(
        f'Oban.insert!(Probe.new(%{{name: "{name}", x: String.duplicate("x", 1_200_000)}})).id'
    )
    assert settled(shop, name, seconds=45) == {f"oban probe {name} 1/3": 1}


def test_a_mistaken_route_leaves_the_worker_on_oban_and_says_so(shop):
    shop.configure(routes="[{Probe, :osj}, {Shop.Nobody, :ojs}]")
    name = new_key()
    insert(shop, "Probe", name)
    assert settled(shop, name) == {f"oban probe {name} 1/3": 1}
    assert "Shop.Workers.Probe stays on Oban: :osj is not one of" in shop.log.read_text()
    assert "Shop.Nobody stays on Oban: no such worker" in shop.log.read_text()


def test_a_queue_that_changed_in_the_application_alone_keeps_its_jobs_on_oban(site, shop):
    site.route(Probe="ojs")
    source, name = (ELIXIR / "probes.ex").read_text(), new_key()
    sent(site, insert(shop, "Probe", f"{name}-before"))
    try:
        shop.eval(source.replace("queue: :payments", "queue: :housekeeping") + "\n:ok")
        until(lambda: shop.queue("housekeeping") in shop.published(site.stack)["queues"].values())
        with site.serving():
            insert(shop, "Probe", f"{name}-after")
            assert settled(shop, name, 2) == {
                f"oban probe {name}-{time} 1/3": 1 for time in ("before", "after")
            }
            until(lambda: "Shop.Workers.Probe stays on Oban: its queue is" in shop.log.read_text())
            sent_meanwhile = site.stack.enqueue("shop.workers.probe", {"name": name})
            until(lambda: shop.effects(f"oban probe {name} "))
            assert site.stack.reaches(sent_meanwhile["id"])["state"] == "completed"
    finally:
        shop.eval(source + "\n:ok")


def test_a_queue_that_the_workers_do_not_serve_keeps_its_jobs_on_oban(site, shop):
    site.route(Probe="ojs")
    name = new_key()
    shop.eval("Oban.start_queue(queue: :billing, limit: 1)")
    with site.serving():
        insert(shop, "Probe", name, "[queue: :billing]")
        assert settled(shop, name, seconds=45) == {f"oban probe {name} 1/3": 1}
        insert(shop, "Probe", name, "[queue: :billing]")
        until(lambda: "no OJS worker serves the queue billing" in shop.log.read_text())


def test_a_handler_enqueues_a_unique_job_for_a_worker_on_oban(site, shop):
    site.route(Probe="ojs", Single="shadow")
    old, new = new_key(), new_key()
    insert(shop, "Single", old)
    with site.serving():
        for first in (old, new):
            insert(shop, "Probe", "", first=first, end="quiet")
        assert settled(shop, new) == {f"oban single {new}": 1}
        assert settled(shop, old) == {f"oban single {old}": 1}


def test_a_unique_job_is_one_job_whichever_side_enqueues_it(site, shop):
    site.route(Single="ojs")
    name = new_key()
    first = site.stack.enqueue("shop.workers.single", {"name": name, "from": "worker"})
    assert sent(site, insert(shop, "Single", name))["id"] == first["id"]
    with site.serving():
        assert settled(shop, name) == {f"ojs single {name}": 1}


def test_a_sent_row_blocks_duplicates_only_while_its_job_would(site, shop):
    site.route(Single="ojs")
    done, cancelled = new_key(), new_key()
    with site.serving():
        site.stack.reaches(sent(site, insert(shop, "Single", done))["id"], "completed")
        row = insert(shop, "Single", cancelled, end="cancel")
        site.stack.reaches(sent(site, row)["id"], "cancelled")
        for name in (done, cancelled, cancelled):
            insert(shop, "Single", name)
        assert settled(shop, cancelled) == {f"ojs single {cancelled}": 1}
        assert settled(shop, done) == {f"ojs single {done}": 1}


def test_a_dual_write_copy_reaches_ojs_and_is_not_run(site, shop):
    site.route(Probe="dual_write")
    name = new_key()
    with site.serving():
        insert(shop, "Probe", name)
        [copy] = until(
            lambda: [body for body in site.proxy.bodies("/jobs") if name.encode() in body]
        )
        site.stack.reaches(json.loads(copy)["id"], "completed")
        assert settled(shop, name) == {f"oban probe {name} 1/3": 1}


def test_shadow_runs_change_nothing_and_are_compared(site, shop):
    site.route(Probe="shadow", Single="ojs")
    name, first = new_key(), new_key()
    assert "no shadow run" in shop.eval("OJS.compare(Probe)")
    with site.serving():
        insert(shop, "Probe", name, first=first)
        insert(shop, "Probe", name, end="cancel")
        insert(shop, "Probe", name, end="quiet")
        until(lambda: shop.eval("OJS.compare(Probe)") and shop.printed.count(" 1 s") == 3)
        assert shop.eval("OJS.compare(Probe)") == "ok"
        assert "1 same: both cancelled" in shop.printed
        assert "1 same: both completed" in shop.printed
        assert "1 stopped: Oban completed, the shadow stopped before" in shop.printed

        row = insert(shop, "Probe", name, end="differ")
        until(lambda: "ended differently" in shop.eval("OJS.compare(Probe)"))
        assert f"1 different: Oban completed, the shadow failed (jobs {row})" in shop.printed
        assert settled(shop, name) == {f"oban probe {name} 1/3": 1}
    real = [
        body for body in site.proxy.bodies("/jobs") if first.encode() in body and b"single" in body
    ]
    assert len(real) == 1


def test_queued_jobs_move_with_their_times_and_attempts(site, shop):
    site.route()
    name = new_key()
    later = [insert(shop, "Probe", name, f"[schedule_in: {3600 + n}]") for n in range(450)]
    retry = insert(shop, "Probe", name, "[schedule_in: 60]")
    shop.eval(
        f'Repo.update_all(where(Oban.Job, id: {retry}), set: [state: "retryable", attempt: 2])'
    )
    before = shop.row(later[0])

    assert "not routed to :ojs" in shop.eval("OJS.move(Probe)")
    site.route(Probe="ojs")
    shop.eval("OJS.move(Probe, dry_run: true)")
    assert "451 jobs would move" in shop.printed

    site.proxy.go_down()
    assert "is not moved" in shop.eval("OJS.move(Probe)")
    assert shop.row(later[0]) == before
    site.proxy.is_up = True

    shop.eval(
        "task = spawn(fn -> OJS.move(Probe) end); Process.sleep(300); Process.exit(task, :kill)"
    )
    assert shop.eval("OJS.move(Probe)") == "ok"
    assert shop.eval("OJS.move(Probe)") == "ok"
    assert "0 jobs to move" in shop.printed

    job = moved(site, later[0])
    late = datetime.fromisoformat(job["scheduled_at"]) - datetime.fromisoformat(
        before["scheduled_at"]
    )
    assert job["state"] == "scheduled"
    assert abs(late) < timedelta(milliseconds=1)
    with site.serving():
        assert settled(shop, name, seconds=70) == {f"ojs probe {name} 3/3": 1}
    assert sent(site, retry)["state"] == "completed"
    assert sum(name.encode() in body for body in site.proxy.bodies("/jobs")) == 451

    shop.eval(f"Oban.cancel_job({later[0]})")
    site.stack.reaches(job["id"], "cancelled")
    shop.eval('Oban.cancel_all_jobs(where(Oban.Job, state: "scheduled"))')
    until(lambda: shop.eval('Repo.aggregate(where(Oban.Job, queue: "oban2ojs"), :count)') == 0)


def test_a_node_without_the_bridge_runs_no_moved_job(site, shop):
    site.route(Probe="ojs")
    name = new_key()
    rows = [insert(shop, "Probe", name, f"[schedule_in: {wait}]") for wait in (10, 2_592_000)]
    shop.eval("""
    Oban.pause_queue(queue: :payments)
    bare = {Oban, name: Bare, repo: Repo, queues: [payments: 5], peer: false}
    {:ok, _node} = DynamicSupervisor.start_link(name: Bare.Top)
    {:ok, _oban} = DynamicSupervisor.start_child(Bare.Top, bare)
    """)
    try:
        shop.eval("OJS.move(Probe)")
        assert "moved 2 of 2" in shop.printed
        with site.serving():
            assert settled(shop, name) == {f"ojs probe {name} 1/3": 1}
        assert sent(site, rows[0])["state"] == "completed"
    finally:
        shop.eval("DynamicSupervisor.stop(Bare.Top); Oban.resume_queue(queue: :payments)")
    job = moved(site, rows[1])
    shop.eval(f"Oban.delete_job({rows[1]})")
    site.stack.reaches(job["id"], "cancelled")


def test_nodes_that_are_killed_lose_and_double_no_job(site, shop):
    def slow_reply(request, forward):
        reply = forward()
        time.sleep(0.1)
        return reply

    def rows(state):
        return shop.eval(f'Repo.aggregate(where(Oban.Job, state: "{state}"), :count)')

    name = new_key()
    with site.serving():
        # Lifeline meets the first node's rows, and the bridge frees the second one's.
        for lifeline in (True, False):
            site.route(Probe="ojs")
            with site.proxy.during(slow_reply, "POST /jobs", "shop.workers.probe") as slowed:
                shop.eval(f"""
                job = &Probe.new(%{{name: "{name}-{lifeline}-#{{&1}}"}}, max_attempts: 1)
                length(Oban.insert_all(Enum.map(1..300, job)))
                """)
                until(lambda slowed=slowed: len(slowed.struck_at) > 100, 60)
                shop.kill()
            shop.start(site.proxy.url)
            until(lambda: rows("available") == 0, 60)
            time.sleep(2)
            assert rows("executing") > 0
            if lifeline:
                shop.eval("Oban.Engine.rescue_jobs(Oban.config(), Oban.Job, rescue_after: 2000)")
                settled(shop, name, 300, seconds=120)
        ran = settled(shop, name, 600, seconds=180)
    assert (len(ran), set(ran.values())) == (600, {1})
    assert all(line.endswith(" 1/1") for line in ran)


def test_the_mix_tasks_and_the_config_line_work_as_documented(site, shop):
    with (shop.root / "config/runtime.exs").open("a") as config:
        config.write(
            f"config :{shop.name}, {shop.bridge}, routes: [{{Shop.Workers.Digest, :ojs}}]\n"
        )
    site.route(Digest="ojs")
    row = insert(shop, "Digest", "", "[schedule_in: 3600]")

    def mix(*arguments):
        return run(
            "mix", *arguments, cwd=shop.root, env=shop.environment(site.stack.url), check=False
        )

    assert "1 jobs would move" in mix("ojs.move", "Shop.Workers.Digest", "--dry-run").stdout
    assert "moved 1 of 1" in mix("ojs.move", "Shop.Workers.Digest").stdout
    assert moved(site, row)["state"] == "scheduled"
    compared = mix("ojs.compare", "Shop.Workers.Digest")
    assert (compared.returncode, "no shadow run" in compared.stderr) == (1, True)


def test_cron_fires_once_a_minute_as_it_is_handed_over_and_back(site, shop):
    def hand_over(owner, minute):
        time_of = datetime.fromtimestamp(minute * 60, UTC).isoformat()
        shop.configure(routes="[{Tick, :ojs}]", cron=f"[{{Tick, {{:{owner}, ~U[{time_of}]}}}}]")

    def ticks():
        lines = shop.effects("tick").elements()
        return sorted(minute for line in lines if (minute := int(line.split()[2])) >= first)

    def oban_ticks():
        times = 'from j in Oban.Job, where: j.worker == "Shop.Workers.Tick", select: j.inserted_at'
        return shop.eval(f"for time <- Repo.all({times}), do: div(DateTime.to_unix(time), 60)")

    site.route(Tick="ojs")
    with site.serving():
        site.stack.cli("cron")
        first = int(time.time() + 5) // 60 + 1
        hand_over("ojs", first + 1)
        until(lambda: first + 1 in ticks(), 170)
        hand_over("oban", first + 2)
        until(lambda: first + 2 in ticks(), 100)
        time.sleep(25)
    assert ticks() == [first, first + 1, first + 2]
    assert sorted(minute for minute in oban_ticks() if minute >= first) == [first, first + 2]


def test_cron_goes_on_after_a_rollback_with_the_worker_gone(site, shop):
    def ticks():
        return [line for line in shop.effects("tick").elements() if int(line.split()[2]) >= first]

    site.stack.cli("cron")
    first = int(time.time() + 5) // 60 + 1
    shop.configure(cron=f"[{{Tick, {{:ojs, DateTime.from_unix!({first * 60})}}}}]")
    until(lambda: time.time() > first * 60 + 30, 100)
    assert ticks() == [f"oban tick {first}"]
