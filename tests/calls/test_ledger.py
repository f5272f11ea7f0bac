"""examples/ledger on real Oban, Ecto and OJS, with no port written."""

import json
import os
import re
import secrets
import shutil

import pytest

from tests.bridge.console import Console
from tests.bridge.shop import need_oban, substitute
from tests.bridge.standalone import ELIXIR
from tests.calls.lab import free_port, is_listening
from tests.scenarios.harness import FINISHED, Stack, connected, new_key, until
from tests.support.paths import EXAMPLES
from tests.support.projects import convert, oban2ojs, run

pytestmark = pytest.mark.live

WORKERS = ("Transfer", "Letter", "Interest", "Close")
ACCOUNTS = [("acme", 100), ("acme", 20), ("acme", 0), ("acme", 500), ("zeta", 70), ("zeta", 0)]


def transfer(memo, source, target, amount, tenant="acme"):
    args = {"tenant": tenant, "memo": memo, "from": source, "to": target, "amount": amount}
    return "Transfer", args


JOBS = [
    transfer("rent", 1, 2, "30.50"),
    transfer("rent", 1, 2, "1"),
    transfer("too much", 2, 1, "999"),
    transfer("another tenant's", 5, 1, "5"),
    transfer("second", 1, 4, "1"),
    transfer("third, which is screened out", 1, 4, "1"),
    transfer("inside", 5, 6, "0.01", "zeta"),
    ("Interest", {"tenant": "acme", "month": "May"}),
    ("Interest", {"tenant": "acme", "month": "May"}),
    ("Interest", {"tenant": "zeta", "month": "May"}),
    ("Close", {"tenant": "acme", "id": 1}),
    ("Close", {"tenant": "acme", "id": 3}),
    ("Close", {"tenant": "zeta", "id": 3}),
    ("Letter", {"tenant": "acme", "id": 3, "memo": "a closed account"}),
    ("Letter", {"tenant": "acme", "id": 2, "memo": "rent"}),
]


class Ledger:
    """Its application and queues have names of their own, so runs can share a server."""

    def __init__(self, folder, target):
        self.name = f"ledger{new_key()[:8]}"
        self.root = shutil.copytree(EXAMPLES / "ledger", folder / "ledger")
        self.port, self.log = free_port(), folder / "elixir.log"
        self.calls = {
            "OJS_CALLS_ADDRESS": f"127.0.0.1:{self.port}",
            "OJS_CALLS_TOKEN": secrets.token_hex(24),
        }
        # Oban and its dependencies come from ERL_LIBS.
        substitute(self.root / "mix.exs", "deps: deps()", "deps: Enum.take(deps(), 0)")
        substitute(
            self.root / "mix.exs", ":logger", ":logger, :decimal, :ecto, :ecto_sql, :jason, :oban"
        )
        for path in self.root.rglob("*.ex*"):
            path.write_text(re.sub(r":ledger\b", f":{self.name}", path.read_text()))
        queues = "".join(f'{one} = "{self.name}-{one}"\n' for one in ("books", "letters"))
        (self.root / "oban2ojs.toml").write_text(f"[queues]\n{queues}")
        oban2ojs("convert", self.root, "--target", "elixir")
        program = connected(convert(self.root, target, folder / target), target, python_sdk=True)
        self.stack = Stack(program, os.environ["OJS_URL"])
        assert "/ojs" not in run("mix", "compile", cwd=self.root).stderr

    def start(self, route):
        database = f"{os.environ['OBAN_DATABASE_URL'].rpartition('/')[0]}/{self.name}"
        command = ["mix", "run", "--no-start", ELIXIR / "console.exs"]
        self._console = Console(
            command, self.root, self.calls | {"DATABASE_URL": database}, self.log
        )
        self.eval, self.kill = self._console.eval, self._console.kill
        until(lambda: is_listening(self.port))
        routes = ", ".join(f"{{Ledger.Workers.{one}, :{route}}}" for one in WORKERS)
        self.eval(
            f"Application.put_env(:{self.name}, {self.name.capitalize()}.OJS, routes: [{routes}])"
        )
        wanted, entry = 4 * (route == "ojs"), f"oban2ojs-routes.{self.name}"
        published = lambda: self.stack.crons().get(entry, {}).get("job_template")  # noqa: E731
        until(lambda: (found := published()) and len(found["args"][0]["ojs"]) == wanted)

    def sql(self, text):
        return self.eval(f"Ledger.Repo.query!({json.dumps(text)}).rows")

    def reset(self):
        self.sql("TRUNCATE accounts, entries, oban_jobs RESTART IDENTITY")
        rows = ", ".join(f"('{tenant}', 'Ada', {sum}, 'open')" for tenant, sum in ACCOUNTS)
        self.sql(f"INSERT INTO accounts (tenant, name, balance, state) VALUES {rows}")

    def insert(self, worker, args):
        new = f"Ledger.Workers.{worker}.new(Jason.decode!({json.dumps(json.dumps(args))}))"
        self.eval(f"Oban.insert!({new}).id")

    def jobs(self):
        """Each job as the side that runs it has it."""
        found = "worker, args, state::text, errors, meta->>'ojs_id'"
        for worker, args, state, errors, sent in self.sql(
            f"SELECT {found} FROM oban_jobs WHERE worker LIKE 'Ledger.Workers.%' ORDER BY id"
        ):
            errors = [error["error"] for error in errors]
            if sent and state == "completed":
                job = self.stack.job(sent)
                state, errors = job["state"], [one["message"] for one in job.get("errors") or ()]
            # OJS keeps no reason for a cancellation, and no trace.
            errors = [] if state == "cancelled" else [one.partition("\n")[0] for one in errors]
            yield {"job": [worker, args], "state": state, "errors": errors, "on_ojs": bool(sent)}

    def settled(self):
        # A letter's row exists by the time that the job which wrote it has ended.
        for _ in range(2):
            until(lambda: all(one["state"] in FINISHED for one in self.jobs()), 60)
        return list(self.jobs())

    def rows(self):
        return [self.sql(f"SELECT * FROM {table} ORDER BY id") for table in ("accounts", "entries")]

    def play(self):
        self.reset()
        for job in JOBS:
            self.insert(*job)
            self.settled()
        return self.settled(), self.rows()

    def hang_in_a_transaction(self):
        self.reset()
        self.eval(":sys.suspend(Ledger.Screening)")
        self.insert(*JOBS[0])
        until(lambda: self.open_transactions() == 1)
        waiting = "elem(Process.info(Process.whereis(Ledger.Screening), :message_queue_len), 1)"
        until(lambda: self.eval(waiting) == 1)

    def open_transactions(self):
        locks = "pg_locks WHERE relation = 'accounts'::regclass AND mode = 'RowExclusiveLock'"
        return self.sql(f"SELECT count(*) FROM {locks}")[0][0]


@pytest.fixture(scope="module", params=["python", "go"])
def built(request, tmp_path_factory):
    need_oban()
    ledger = Ledger(tmp_path_factory.mktemp("ledger"), request.param)
    yield ledger
    for name, entry in ledger.stack.crons().items():
        if ledger.name in str(entry):
            ledger.stack.request("DELETE", f"/v1/cron/{name}")


@pytest.fixture
def ledger(built):
    yield built
    built.kill()


def test_the_same_outcomes_and_rows_as_on_oban(ledger):
    ledger.start("oban")
    on_oban, rows_on_oban = ledger.play()
    ledger.kill()
    ledger.start("ojs")
    status = json.loads(ledger.stack.cli("status", "--format", "json", env=ledger.calls).stdout)
    assert [row["waits_for"] for row in status["job_types"]] == [[]] * 4
    assert [bool(row["whole"]) for row in status["job_types"]] == [True, False, False, False]
    with ledger.stack.serving(env=ledger.calls):
        on_ojs, rows_on_ojs = ledger.play()

    assert {one.pop("on_ojs") for one in on_oban} == {False}
    assert {one.pop("on_ojs") for one in on_ojs} == {True}
    assert {one["state"] for one in on_oban} == set(FINISHED)
    assert on_ojs == on_oban
    assert rows_on_ojs == rows_on_oban
    assert "Ada" not in str(on_ojs)


def assert_paid_once(ledger):
    payment, letter = ledger.settled()
    assert (payment["state"], len(payment["errors"]), letter["state"]) == (
        "completed",
        1,
        "completed",
    )
    accounts, entries = ledger.rows()
    assert [account[3] for account in accounts[:2]] == ["69.50", "50.50"] and len(entries) == 3
    return payment["errors"][0]


def assert_nothing_is_done(ledger):
    until(lambda: ledger.open_transactions() == 0)
    accounts, entries = ledger.rows()
    assert [account[3] for account in accounts] == [str(sum) for _, sum in ACCOUNTS]
    assert entries == [] and len(list(ledger.jobs())) == 1


def test_the_worker_is_killed_inside_a_transaction(ledger):
    ledger.start("ojs")
    with ledger.stack.serving(env=ledger.calls):
        ledger.hang_in_a_transaction()
    assert_nothing_is_done(ledger)
    ledger.eval(":sys.resume(Ledger.Screening)")
    ledger.stack.end_leases(ledger.sql("SELECT meta->>'ojs_id' FROM oban_jobs")[0][0])
    with ledger.stack.serving(env=ledger.calls):
        assert "its worker died" in assert_paid_once(ledger)


def test_the_application_is_killed_inside_a_transaction(ledger):
    ledger.start("ojs")
    with ledger.stack.serving(env=ledger.calls) as worker:
        ledger.hang_in_a_transaction()
        ledger.kill()
        # Its retry finds the application away, and spends no attempt on that.
        until(lambda: "cannot be reached" in worker.output, 60)
        worker.stop()
    ledger.start("ojs")
    assert_nothing_is_done(ledger)
    with ledger.stack.serving(env=ledger.calls):
        assert "was lost" in assert_paid_once(ledger)


def test_a_cancellation_ends_the_transaction(ledger):
    ledger.start("ojs")
    with ledger.stack.serving(env=ledger.calls):
        ledger.hang_in_a_transaction()
        ledger.eval("Oban.cancel_job(1)")
        assert_nothing_is_done(ledger)
        assert [job["state"] for job in ledger.settled()] == ["cancelled"]
