"""A trigger that comes late stands for the minute at which real Oban fired."""

import copy
import random
from datetime import datetime
from itertools import pairwise

from oban2ojs.mapping.cron_expression import translate
from tests.scenarios.stages import on
from tests.support.projects import oracle_cases

LATEST = 23 * 3600


@on("redis")
def test_late_triggers_of_every_kind_of_expression(stage):
    chance, expected = random.Random(12), {}
    with stage.bank() as bank:
        bank.cli("cron")
        model = bank.entry("leap")["job_template"]
        for number, case in enumerate(oracle_cases("cron")):
            # With both day fields set, the server also fires on days that Oban does not.
            if not case.get("fires") or (calendar := translate(case["expr"])).weekdays:
                continue
            key, template = f"case-{number}", copy.deepcopy(model)
            template["args"][0] = {"key": key}
            # A worker makes up the present minute's ticks, but not another application's.
            tick = {"app": "other", "name": key, "timezone": "Etc/UTC"}
            template["args"][1]["oban2ojs"]["cron"] |= tick
            bank.register(key, template, calendar.expression)
            del bank.double.crons[key]["created_at"]
            times = [datetime.fromisoformat(time).timestamp() for time in case["fires"]]
            ticks = sorted(chance.sample(list(pairwise(times)), 3))
            expected[key] = [due for due, _ in ticks]
            for due, following in ticks:
                bank.double.fire(key, due + chance.uniform(0, min(following - due - 1, LATEST)))
        bank.start()
        runs = {key: bank.awaits(key, count=3) for key in expected}
    assert len(expected) > 25
    assert {key: sorted(run["inserted_at"] for run in runs[key]) for key in runs} == expected
