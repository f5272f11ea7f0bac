"""A short run of chaos.py."""

from tests.scenarios.chaos import Storm
from tests.scenarios.stages import on


@on("redis", "postgres", "live")
def test_random_faults_lose_no_job_and_double_none(stage):
    with stage.bank() as bank:
        storm = Storm(bank, seed=1, hurry=True)
        tally = storm.play(jobs=160, share=0.08, longest_outage=2, patience=60)
        assert tally.is_clean, str(tally)
        assert tally.jobs == 160
        assert {"404", "500", "lost reply", "504 after acting"} <= tally.faults.keys()
