"""Schedules: what is registered, and what a tick then does."""

import copy
import json
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from tests.scenarios.double import keeping
from tests.scenarios.harness import new_key, only_on, until

ZONE = "Pacific/Auckland"


def entry_for(stack, key):
    stack.cli("cron")
    found = [e for e in stack.crons().values() if e["job_template"]["args"][0] == {"key": key}]
    assert len(found) == 1
    return copy.deepcopy(found[0])


def tick(stack, entry):
    """Makes the job that a server makes when the entry is due."""
    job = stack.request("POST", "/v1/jobs", keeping(entry["job_template"], "queue"))["job"]
    assert stack.reaches(job["id"])["state"] == "completed"


def test_registering_is_safe_to_repeat_and_skips_what_is_not_ready(stack):
    entry = entry_for(stack, "first-monday")
    assert entry["expression"] == f"CRON_TZ={ZONE} 0 9 1-7 1 *"
    assert entry["job_template"]["type"] == "app.step"
    before = stack.crons()
    results = sorted(line.split(": ")[1] for line in stack.cli("cron").stdout.splitlines())
    assert results == ["runs when a worker starts", "skipped", "unchanged", "unchanged"]
    assert stack.crons() == before


def test_removed_entries_go_and_other_peoples_stay(stack):
    template = entry_for(stack, "yearly")["job_template"]
    other_app = json.loads(json.dumps(template).replace('"app": "app"', '"app": "other"'))
    stack.register("app-gone", template)
    stack.register("app-theirs", {"type": "app.step", "args": [{}]})
    stack.register("other-app", other_app)
    assert "app-gone: removed" in stack.cli("cron").stdout
    assert "app-gone" not in stack.crons()
    for name in ("app-theirs", "other-app"):
        stack.request("DELETE", f"/v1/cron/{name}")


def test_someone_elses_entry_is_not_overwritten(stack):
    name = entry_for(stack, "yearly")["name"]
    stack.register(name, {"type": "their.job", "args": []})
    done = stack.cli("cron", check=False)
    kept = stack.crons()[name]["job_template"]["type"]
    stack.request("DELETE", f"/v1/cron/{name}")
    assert (done.returncode, kept) == (1, "their.job")
    assert f"{name}: refused" in done.stdout


def test_a_tick_runs_the_job_with_its_whole_policy_on_the_right_weekday_only(stack):
    entry, today = entry_for(stack, "first-monday"), datetime.now(ZoneInfo(ZONE)).isoweekday() % 7
    trigger = entry["job_template"]["args"][1]["oban2ojs"]["cron"]
    assert trigger["weekdays"] == [1]
    for weekdays in ([(today + 3) % 7], [today, (today + 1) % 7]):
        trigger["weekdays"] = weekdays
        tick(stack, entry)
    stack.reaches(stack.insert({}, priority=9)["id"])
    (run,) = stack.runs("first-monday", 1)
    assert (run["priority"], run["tags"], run["max_attempts"]) == (2, ["cron"], 3)
    assert run["args"] == {"key": "first-monday"}
    assert run["meta"].pop("cron_name").isdecimal()
    assert run["meta"] == {"cron": True, "cron_expr": "0 9 1-7 1 MON", "cron_tz": ZONE}


@only_on("redis-double")
def test_ticks_that_waited_are_judged_by_when_they_were_due(stack):
    template = keeping(entry_for(stack, "yearly")["job_template"], "queue")
    # Late on a Sunday in UTC, and a minute apart, which is App.Once's period.
    sunday = datetime(2023, 1, 1, 20, tzinfo=UTC).timestamp()
    for late in (9, 61):
        stack.reaches(stack.double.push(template, created_at=sunday + late)[0]["id"])
    assert len(stack.runs("yearly", 2)) == 2

    before = len(stack.worker.events("first-monday"))
    monday = keeping(entry_for(stack, "first-monday")["job_template"], "queue")
    stack.double.push(monday, created_at=sunday)
    assert len(stack.runs("first-monday", before + 1)) == before + 1


def test_reboot_entries_run_when_a_worker_starts(stack):
    assert stack.runs("reboot", 1)[0]["meta"]["cron_expr"] == "@reboot"


@only_on("sdk-live")
def test_a_real_server_fires_a_trigger(stack):
    key, entry = new_key(), entry_for(stack, "yearly")
    template = entry["job_template"]
    template["args"][0] = {"key": key}
    template["args"][1]["oban2ojs"]["cron"]["name"] = key
    stack.register(key, template, f"CRON_TZ={ZONE} * * * * *")
    try:
        runs = until(lambda: stack.worker.events(key), 90)
    finally:
        stack.request("DELETE", f"/v1/cron/{key}")
    assert (runs[0]["max_attempts"], runs[0]["priority"]) == (7, 1)
