"""A server that follows the specification works. One that breaks our promises is refused."""

import time

import pytest

from tests.scenarios.banks import charge
from tests.scenarios.harness import keyword, until
from tests.scenarios.stages import on


def fill_pages(bank):
    """Other people's entries, which are listed before the bank's."""
    for n in range(450):
        bank.double.crons[f"a-{n}"] = {"name": f"a-{n}", "cron": "0 0 29 2 *"}
        bank.double.crons[f"a-{n}"] |= {"type": "their.job", "args": []}


@on("spec")
def test_cron_finds_its_entries_on_later_pages_and_replaces_one_that_changed(stage):
    def results():
        return sorted(line.split(": ")[1] for line in bank.cli("cron").stdout.splitlines())

    with stage.bank("first", "later") as bank:
        fill_pages(bank)
        assert results() == ["registered"] * 2
        assert results() == ["unchanged"] * 2
        bank.deploy()
        assert results() == ["registered", "removed"]
        assert bank.entry("once")["options"]["priority"] == 2
        assert len(bank.crons()) == 451


@on("spec")
def test_a_worker_finds_the_routes_on_a_later_page(stage):
    with stage.bank() as bank:
        fill_pages(bank)
        bank.route(oban=[bank.type("charge")])
        bank.start()
        bank.answer(bank.put("charge", {"key": "obans"}))
        until(lambda: any(j["type"] == "oban2ojs.return" for j in list(bank.double.jobs.values())))
        assert not bank.events("obans")


@on("spec")
def test_a_tick_runs_on_a_server_that_keeps_an_entrys_options(stage):
    """Were the trigger unique, the server would drop the tick after the period was up."""
    with stage.bank() as bank:
        bank.cli("cron")
        name, now = bank.entry("once")["name"], time.time()
        bank.start()
        for ticks, ago in enumerate((7200, 0), 1):
            bank.double.fire(name, now - ago)
            bank.awaits("once", "done", count=ticks)


@on("spec", "live")
def test_a_job_may_carry_more_meta_than_the_specification_allows(stage):
    meta, size = {"padding": "x" * 70_000}, 70_000
    with stage.bank() as bank:
        bank.start()
        # The args that a unique job does not compare travel in its meta.
        unique = charge("unique", {"pad": size}, unique=keyword(keys=[":key"]))
        snoozing = charge("snoozing", {"script": ["snooze", "error"]}, meta=meta)
        results = bank.tell(insert_each=[snoozing, unique, unique])
        assert [result["conflict"] for result in results] == [False, False, True]
        bank.tell(insert_all=[charge("bulk", meta=meta), charge("small")])
        runs = {"snoozing": [size] * 3, "unique": [size], "bulk": [size], "small": [0]}
        for key in runs:
            bank.awaits(key, "done")
        assert {key: [run["padding"] for run in bank.events(key)] for key in runs} == runs


def check_refused(bank, reason):
    waiting = bank.put("charge", {"key": "waiting"})
    for command in (["cron"], ["enqueue", bank.type("charge"), "{}"], ["worker"]):
        done = bank.cli(*command, check=False, timeout=15)
        assert (done.returncode, reason in done.stderr) == (2, True), done.stderr
    assert (list(bank.double.jobs), bank.double.crons) == ([waiting], {})
    assert bank.job(waiting)["state"] == "available"


@on("lite")
def test_the_lite_server_is_refused_at_the_start(stage):
    with stage.bank() as bank:
        check_refused(bank, "lite")


@on("spec")
@pytest.mark.parametrize("capability", ["unique_jobs", "delayed_jobs"])
def test_a_server_that_lacks_what_jobs_need_is_refused_at_the_start(stage, capability):
    with stage.bank() as bank:
        bank.double.manifest["capabilities"] = {capability: False}
        check_refused(bank, capability)
