"""A worker that queries PostgreSQL: its outbox, its readiness, outages, shadow runs and pool."""

import json
import threading
from urllib.parse import quote, urlsplit

import pytest

from tests.database.server import connect, own_cluster, postgres_server
from tests.scenarios.harness import until
from tests.scenarios.stages import on
from tests.scenarios.tills import till_on

RECEIPT = "receipt {} 1.0 1 paid\n"
UNSET = "DATABASE_URL, which is not set"
_servers = []


@pytest.fixture(scope="module", autouse=True)
def _postgres():
    """A staged scenario takes no fixtures."""
    with postgres_server() as url:
        _servers.append(url)
        yield


def opened(stage):
    return till_on(stage, _servers[-1])


def delivered_once(till, *keys):
    until(lambda: not till.outbox() and all(RECEIPT.format(k) in till.output for k in keys), 60)
    assert till.receipts() == till.sales() == sorted(keys)
    assert [till.output.count(RECEIPT.format(key)) for key in keys] == [1] * len(keys)


@on("redis")
def test_a_job_is_sent_only_when_its_transaction_commits(stage):
    with opened(stage) as till:
        till.start()
        undone = [till.put("sell", key=way, then=way) for way in ("rollback", "raise", "abort")]
        undone += [till.put("sell", key=way, then=way, limit=1500) for way in ("sleep", "wait")]
        with till.holding_turns():
            assert {till.reaches(job)["state"] for job in undone} == {"discarded"}
            till.await_waiting(0)
            till.put("sell", key="kept", then="wait")
            till.await_waiting(1)
            assert till.receipts() == []
        delivered_once(till, "kept")


@on("redis")
def test_a_worker_that_is_killed_before_the_commit_sends_nothing(stage):
    with opened(stage) as till:
        worker = till.start()
        with till.holding_turns():
            till.put("sell", key="undone", then="wait")
            till.await_waiting(1)
            worker.process.kill()
            worker.process.wait()
        till.await_waiting(0)
        assert (till.sales(), till.outbox(), till.receipts()) == ([], [], [])


@on("redis", "postgres")
@pytest.mark.parametrize("has_arrived", [False, True])
def test_a_worker_that_is_killed_after_the_commit_loses_nothing(stage, has_arrived):
    with opened(stage) as till:
        first, is_dead = till.start(), threading.Event()

        def kill(request, forward):
            first.process.kill()
            first.process.wait()
            if has_arrived:
                forward()
            is_dead.set()

        till.proxy.on("POST /jobs*", kill, containing="till.receipt")
        till.put("sell", key="a")
        assert is_dead.wait(30)
        assert (till.sales(), len(till.outbox())) == (["a"], 1)
        till.start()
        till.start()
        delivered_once(till, "a")
        assert sum(b"till.receipt" in body for body in sent(till)) == 1


def sent(till):
    return [*till.proxy.bodies("/jobs"), *till.proxy.bodies("/jobs/batch")]


@on("redis")
def test_a_commit_while_the_server_is_down_loses_nothing(stage):
    with opened(stage) as till:
        till.start()
        with till.holding_turns():
            sale = till.put("sell", key="a", then="wait")
            till.await_waiting(1)
            till.proxy.go_down()
        until(lambda: "left in the outbox" in till.output, 60)
        assert (till.sales(), len(till.outbox()), till.receipts()) == (["a"], 1, [])
        till.proxy.is_up = True
        delivered_once(till, "a")
        assert till.reaches(sale)["state"] == "completed"


@on("redis")
def test_without_the_table_of_the_outbox_nothing_commits(stage):
    with opened(stage) as till:
        with connect(till.database_url) as connection:
            connection.execute("drop table oban_jobs")
        till.start()
        failed = till.reaches(till.put("sell", key="a"))
        assert "needs the table oban_jobs" in failed["errors"][0]["message"]
        assert (till.sales(), till.receipts()) == ([], [])


@on("redis")
def test_a_job_type_that_needs_the_database_waits_for_its_address(stage):
    def waiting(url):
        done = till.cli("status", "--format", "json", env={"DATABASE_URL": url})
        rows = json.loads(done.stdout)["job_types"]
        return {row["type"]: row["waits_for"] for row in rows if not row["ready"]}

    with opened(stage) as till:
        as_ecto = till.database_url.replace("postgres://", "ecto://")
        assert waiting("") == {name: [UNSET] for name in ("till.count", "till.sell", "till.sql")}
        assert f"    {UNSET}\n" in till.cli("status", env={"DATABASE_URL": ""}).stdout
        assert "must look like" in waiting("mysql://127.0.0.1/till")["till.sql"][0]
        assert waiting(till.database_url) == waiting(as_ecto) == {}

        worker = till.start("")
        job = till.put("count")
        assert till.reaches(till.put("check"))["state"] == "completed"
        until(lambda: "till.count" in worker.output)
        assert f"wait for {UNSET}" in worker.output
        assert worker.stop() == 0
        till.start(as_ecto)
        assert not till.reaches(job, "completed").get("errors")
        assert "count [[0]] in attempt 1" in till.output


@on("redis")
def test_a_job_waits_for_a_database_that_is_down_unless_it_has_had_an_effect(stage):
    with own_cluster() as cluster, till_on(stage, cluster.url) as till:
        till.start()
        # So that the pool has a connection that the outage ends.
        till.reaches(till.put("count"), "completed")
        cluster.stop()
        try:
            waiting = [till.put("count"), till.put("sell", key="first")]
            waiting += [
                till.put("sql", sql=["select 1"], **{"in": at}) for at in ("silence", "task")
            ]
            failed = till.reaches(till.put("count", mail_first=True))
            until(lambda: all(job in till.output for job in waiting))
        finally:
            cluster.start()
        assert failed["state"] == "discarded"
        assert "DBConnection.ConnectionError" in failed["errors"][0]["message"]
        assert "the database is away" in till.output
        ended = [till.reaches(job, seconds=60) for job in waiting]
        assert [(job["state"], job.get("errors") or []) for job in ended] == [("completed", [])] * 4
        assert till.sales() == ["first"] and "in attempt 2" not in till.output

        # Nor does a restart between two jobs cost either of them an attempt.
        cluster.stop()
        cluster.start()
        assert till.reaches(till.put("count"))["state"] == "completed"


@on("redis")
def test_a_job_waits_for_a_database_that_has_gone_silent(stage):
    with own_cluster() as cluster, till_on(stage, cluster.url) as till:
        till.start(f"{till.database_url}?timeout=3000")
        till.reaches(till.put("count"), "completed")
        with cluster.frozen():
            # One has the connection that is open, and the others try to make theirs.
            waiting = [till.put("count") for _ in range(3)]
            until(lambda: all(job in till.output for job in waiting))
        assert {till.reaches(job, seconds=60)["state"] for job in waiting} == {"completed"}


WRITES = (
    ["insert into sales (key) values ('a')"],
    ["with new as (insert into sales (key) values ('a') returning id) select * from new"],
    ["select ring_up()"],
    ["select nextval('sales_id_seq')"],
    ["select * into copied from sales"],
    ["select pg_advisory_lock(1)"],
    ["/* a note */ truncate sales"],
    ["set local transaction_read_only = off", "select ring_up()"],
    ["commit", "select ring_up()"],
)


@on("redis")
def test_a_shadow_run_reads_and_never_writes(stage):
    stopped = {"outcome": "stopped", "at": "a write to the database"}
    with opened(stage) as till:
        till.start()
        assert till.shadow("count") == {"outcome": "completed"}
        assert "count [[0]]" in till.output
        for place in (None, "transaction", "checkout", "task", "silence"):
            reading = ["select md5(key) from sales"]
            assert till.shadow("sql", sql=reading, **{"in": place}) == {"outcome": "completed"}
            for sql in WRITES if place in (None, "transaction") else WRITES[:3]:
                assert till.shadow("sql", sql=sql, **{"in": place}) == stopped, (sql, place)
        assert till.shadow("sell", key="a") == stopped
        assert (till.sales(), till.outbox(), till.receipts()) == ([], [], [])
        assert till.column("select is_called from sales_id_seq") == [False]
        # The connections are fit for real jobs afterwards.
        till.put("sell", key="real")
        delivered_once(till, "real")


@on("redis")
def test_no_password_is_shown(stage):
    password = "hunter2^ {é}|%zz:@swordfish"
    with own_cluster() as cluster, till_on(stage, cluster.url) as till:
        cluster.add_user("clerk", password)
        parts = urlsplit(till.database_url)
        at, shown = f"127.0.0.1:{parts.port}{parts.path}", []

        def outcome(url):
            runs = [("status",), ("run", "till.count", "{}")]
            done = [till.cli(*one, env={"DATABASE_URL": url}) for one in runs]
            shown.extend(one.stdout + one.stderr for one in done)
            return json.loads(done[1].stdout.splitlines()[-1])["outcome"]

        for written in (password, quote(password)):
            assert outcome(f"ecto://clerk:{written}@{at}?pool_size=2") == "completed", shown
        for url in (
            f"postgres://clerk:hunter2@{at}",
            f"postgres://clerk@{at}?password=hunter2&sslmode=swordfish",
            f"postgres://clerk:hunter2/swordfish@{at}",
            f"postgres://clerk:hunter2#swordfish@{at}",
            f"postgres://clerk:hunter2?swordfish@{at}",
            f"postgres://clerk:hunter2@{at}?pool_size=swordfish",
            "host=127.0.0.1 password=hunter2",
        ):
            assert outcome(url) == "not_ported", url

        till.start(f"postgres://clerk:hunter2@{at}")
        failed = till.reaches(till.put("count", mail_first=True))
        assert "password authentication failed" in failed["errors"][0]["message"]
        until(lambda: "could not be swept" in till.output)
        everything = "".join([*shown, till.output, str(till.double.requests)])
        assert "hunter2" not in everything


@on("redis")
def test_the_pool_has_a_connection_for_every_job_that_can_run(stage):
    with opened(stage) as till:
        assert "up to 26 connections" in till.start().output
        keys = [f"k{number}" for number in range(14)]
        with till.holding_turns():
            for key in keys:
                till.put("sell", key=key, then="wait")
            till.await_waiting(14)
        delivered_once(till, *keys)


@on("redis")
def test_jobs_take_turns_at_a_pool_of_one(stage):
    with opened(stage) as till:
        till.start(f"{till.database_url}?pool_size=1&application_name=till")
        jobs = [till.put("sell", key=key, checkout=key < "c") for key in "abcd"]
        assert {till.reaches(job)["state"] for job in jobs} == {"completed"}
        delivered_once(till, *"abcd")
        ours = "datname = current_database() and application_name = 'till'"
        assert till.column(f"select count(*) from pg_stat_activity where {ours}") == [1]
