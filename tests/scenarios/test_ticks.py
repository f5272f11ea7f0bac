"""Each tick of a schedule runs once, whatever the server and the number of workers."""

import time

from tests.scenarios.double_jobs import stamp
from tests.scenarios.harness import until
from tests.scenarios.stages import on


def clear_of_a_minutes_end():
    until(lambda: time.time() % 60 < 54, 10)


@on("postgres", "live")
def test_a_tick_runs_once_even_if_the_server_skips_it_or_fires_it_late(stage):
    """The double fires nothing by itself. A real server may, or may not."""
    with stage.bank("scheduled") as bank:
        bank.start(count=2)
        clear_of_a_minutes_end()
        bank.cli("cron")
        due = (time.time() // 60 + 1) * 60
        bank.awaits("minutely", seconds=due + 45 - time.time())
        time.sleep(max(0, due + 25 - time.time()))
        bank.answer(bank.fire("minutely"))
        bank.settle()
        for key in ("minutely", "spelt-out"):
            assert [run["inserted_at"] for run in bank.awaits(key) if run["at"] < due + 60] == [due]
            assert bank.events(key)[0]["at"] >= due
        assert not bank.events("leap")


@on("redis", "postgres", "live")
def test_reboot_runs_once_for_three_workers_and_again_after_a_restart(stage):
    with stage.bank("scheduled") as bank:
        for starts in (1, 2):
            bank.start(count=3)
            bank.awaits("reboot", count=starts)
            bank.settle()
            bank.stop()
            assert len(bank.events("reboot")) == starts


@on("redis", "live")
def test_until_the_bridge_has_published_its_routes_oban_owns_every_schedule(stage):
    with stage.bank("bridged") as bank:
        bank.cli("cron")
        bank.start()
        bank.answer(bank.fire("once"))
        bank.settle()
        assert {event["key"] for event in bank.printed()} & {"once", "reboot", "minutely"} == set()
        bank.hand_over_cron()
        time.sleep(0.5)
        bank.answer(bank.fire("leap"))
        bank.awaits("leap")


@on("redis", "postgres", "spec", "live")
def test_a_tick_that_the_server_repeats_runs_once(stage):
    with stage.bank() as bank:
        bank.cli("cron")
        bank.start(count=2)
        clear_of_a_minutes_end()
        triggers = [bank.fire(key) for key in ("leap", "once") * 2]
        bank.awaits("leap", "done")
        for job_id in triggers:
            bank.answer(job_id)
        bank.settle()
        assert (bank.attempts("leap"), bank.attempts("once")) == ([1], [1])


@on("postgres")
def test_a_tick_that_the_server_fires_minutes_late_is_still_that_tick(stage):
    with stage.bank("scheduled") as bank:
        bank.cli("cron")
        name, hour = bank.entry("hourly")["name"], (time.time() // 3600 - 5) * 3600
        bank.double.crons[name]["created_at"] = stamp(hour - 60)
        triggers = [bank.double.fire(name, hour + late) for late in (4, 190, 3600 + 130)]
        bank.start()
        for trigger in triggers:
            bank.answer(trigger["id"])
        bank.settle()
        ticks = sorted(run["inserted_at"] for run in bank.events("hourly"))
        # The present hour may begin while the test runs.
        assert [tick for tick in ticks if tick < hour + 5 * 3600] == [hour, hour + 3600]


@on("redis", "spec", "live")
def test_a_handed_over_entry_keeps_firing_once_it_has_left_the_crontab(stage):
    with stage.bank("first", "later") as bank:
        bank.hand_over_cron()
        bank.cli("cron")
        bank.deploy()
        bank.cli("cron")
        assert bank.entry("leap")
        bank.start()
        bank.answer(bank.fire("leap"))
        (run,) = bank.awaits("leap")
        assert (run["priority"], run["tags"], run["max_attempts"]) == (2, ["t"], 5)

        bank.cli("cron", "--remove", bank.entry("leap")["name"])
        assert (bank.entry("leap"), bool(bank.entry("once"))) == (None, True)


@on("redis", "live")
def test_an_entry_that_oban_still_owned_goes_with_the_crontabs(stage):
    with stage.bank("first", "later") as bank:
        bank.route(ojs=[bank.type("charge")])
        bank.cli("cron")
        assert bank.entry("leap")
        bank.deploy()
        bank.cli("cron")
        assert not bank.entry("leap")
