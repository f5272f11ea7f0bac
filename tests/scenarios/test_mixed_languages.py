"""Python and Go can share a server, since each reads the notes that the other writes."""

import signal
from contextlib import contextmanager
from dataclasses import replace

from tests.scenarios.banks import charge
from tests.scenarios.stages import on


@contextmanager
def changing_language(stage, later="first"):
    """Gives a bank, and a function that puts the other language's program in its place."""
    other = "go" if stage.language == "python" else "python"
    theirs = replace(stage, language=other, sdk=stage.server == "live" and other == "python")
    with stage.bank() as bank:
        program = theirs.program(bank.name, later)
        yield bank, lambda: setattr(bank, "program", program)


@on("postgres", "live")
def test_a_finished_job_blocks_the_other_languages_duplicate(stage):
    job = charge("é<1>", {"n": 2**60}, unique=True)
    with changing_language(stage) as (bank, change):
        bank.start()
        first = bank.tell(insert=job)
        bank.answer(first["id"])
        bank.stop()
        if bank.double:
            bank.double.prune()
        change()
        bank.start()
        assert bank.tell(insert=job) == first | {"conflict": True}


@on("redis", "live")
def test_the_other_language_wakes_a_held_job(stage):
    with changing_language(stage, "later") as (bank, change):
        ids = [bank.put("unready", {"key": key}) for key in "ab"]
        bank.start()
        for job_id in ids:
            bank.reaches(job_id, "active")
        bank.stop()
        change()
        bank.start()
        assert [bank.reaches(job_id)["state"] for job_id in ids] == ["completed"] * 2
        assert (bank.attempts("a"), bank.attempts("b")) == ([1], [1])


@on("postgres", "live")
def test_the_other_language_sees_that_a_last_attempt_had_started(stage):
    with changing_language(stage) as (bank, change):
        job_id = bank.put("charge", {"key": "fatal", "sleep": 60_000}, max_attempts=1)
        bank.start()
        bank.awaits("fatal")
        bank.stop(signal.SIGKILL)
        bank.end_leases(job_id)
        change()
        bank.start()
        assert (bank.reaches(job_id)["state"], bank.attempts("fatal")) == ("discarded", [1])


@on("redis")
def test_both_register_the_same_entry_and_run_its_tick_once(stage):
    with changing_language(stage) as (bank, change):
        bank.cli("cron")
        name = bank.entry("leap")["name"]
        bank.start()
        bank.answer(bank.double.fire(name, 600)["id"])
        bank.awaits("leap", "done")
        bank.stop()
        change()
        assert f"{name}: unchanged" in bank.cli("cron").stdout
        bank.start()
        bank.answer(bank.double.fire(name, 630)["id"])
        bank.settle()
        assert bank.attempts("leap") == [1]
