"""A queue's limit counts calls, a timeout stops a loop, and a job has a largest size."""

import os
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pytest

from tests.scenarios.banks import charge
from tests.scenarios.harness import until
from tests.scenarios.stages import on

LOOPS = ("recursion", "reduce", "comprehension", "stream")


@on("redis", "live")
@pytest.mark.parametrize("end", ["discarded", "cancelled"])
def test_a_call_that_outlives_its_job_keeps_its_slot_but_not_the_process(stage, end):
    with stage.bank() as bank, tempfile.TemporaryDirectory() as folder:
        os.mkfifo(pipe := Path(folder, "pipe"))
        args = {"way": "port", "path": str(pipe), "timeout": 300 if end == "discarded" else 60_000}
        ids = [bank.put("slow", args | {"key": key}, queue=bank.single) for key in "ab"]
        worker = bank.start("--queue", bank.single)
        for number, job_id in enumerate(ids):
            bank.awaits("ab"[number])
            if end == "cancelled":
                bank.request("DELETE", f"/v1/jobs/{job_id}")
            assert bank.reaches(job_id, seconds=5)["state"] == end
            # A worker hears of a cancellation within three seconds.
            time.sleep(1.5 if end == "discarded" else 4.5)
            assert len(bank.printed()) == number + 1
            if job_id == ids[0]:
                pipe.write_text("")
        began = time.monotonic()
        assert worker.stop() == 0
        assert time.monotonic() - began < 10


@on("redis", "live")
def test_a_loop_that_times_out_is_stopped(stage):
    with stage.bank() as bank:
        worker = bank.start("--queue", bank.single)
        for way in LOOPS:
            ended = bank.reaches(bank.put("slow", {"key": way, "way": way}, queue=bank.single))
            assert "timed out" in ended["errors"][0]["message"], way
        bank.answer(bank.put("charge", {"key": "after"}, queue=bank.single))
        until(lambda: is_resting(worker.process), 15)


def is_resting(process):
    """A thread in a loop is runnable at every look, however busy the machine is."""
    for _ in range(10):
        for stat in Path(f"/proc/{process.pid}/task").glob("*/stat"):
            with suppress(OSError):
                if stat.read_text().rpartition(")")[2].split()[0] == "R":
                    return False
        time.sleep(0.003)
    return True


@on("redis", "spec", "live")
def test_a_job_over_the_size_limit_is_refused_by_name(stage):
    with stage.bank() as bank:
        bank.start()
        large = charge("large", {"pad": 1_000_000})
        for action in ({"insert": large}, {"insert_all": [charge("beside"), large]}):
            message = bank.reaches(bank.ask(**action))["errors"][0]["message"]
            assert f"{bank.name.title()}.Charge" in message
            assert "1000000" in message.replace(",", "")
        bank.tell(insert=charge("largest", {"pad": 999_000, "script": ["snooze"]}))
        assert bank.awaits("largest", "done")[0]["padding"] == 999_000
        assert bank.events("beside") == bank.events("large") == []
