"""The bridge, Python and Go send one request for each case of the options oracle."""

import json
import re
import shutil
import sys
from contextlib import closing
from datetime import UTC, datetime

import pytest

from oban2ojs.emit.elixir.literals import Fields, literal
from tests.bridge.shop import need_oban
from tests.bridge.standalone import evaluate
from tests.scenarios import oracles
from tests.scenarios.double import Double
from tests.scenarios.harness import Stack, connected, until
from tests.support.paths import CASES as CASE_FOLDERS
from tests.support.projects import convert, oban2ojs, run

CASES = [case for case in oracles.OPTIONS if "expect" in case]
ONCE = {"queue": "alone", "retry": {"max_attempts": 1, "initial_interval": "PT1S"}}
NOTE = '"type":"oban2ojs.note"'
DELAY = re.compile('"delay_until":"([^"]+)",')


def module(case):
    return f"Option.{case['name'].title().replace('_', '')}"


def sent(double):
    """The requests for jobs, each without its id."""
    bodies = (body.decode() for body in double.bodies("/jobs"))
    return [re.sub(r'"id":"[0-9a-f-]{36}",', "", body) for body in bodies if NOTE not in body]


def requests(double):
    """What each case enqueued, without the jobs that asked it to."""
    return {json.loads(body)["type"]: body for body in sent(double) if '"insert"' not in body}


def comparable(body, case):
    """A delay counts from the moment of the call, which differs between producers."""
    if "scheduled_at" not in case["expect"] and (found := DELAY.search(body)):
        wait = (datetime.fromisoformat(found[1]) - datetime.now(UTC)).total_seconds()
        assert case["expect"]["delay_seconds"] - 600 < wait <= case["expect"]["delay_seconds"]
        return body.replace(found[1], "")
    return body


@pytest.fixture(scope="module", params=["python", "go"])
def produced(request, offline):
    with Double("redis") as double:
        stack = Stack(offline[1](request.param), double.url)
        with stack.serving("--queue", "alone"):
            ids = [
                stack.push(oracles.job_type("option", c), [{"insert": True}], **ONCE) for c in CASES
            ]
            for job_id in ids:
                stack.reaches(job_id)
        return requests(double)


@pytest.fixture(scope="module")
def from_stored_rows(offline):
    """The bridge's requests for the rows that Oban stored, as the oracle records them."""
    stored = ("args", "max_attempts", "meta", "priority", "queue", "tags")
    rows = [
        Fields(
            job=Fields({name: case["expect"][name] for name in stored}, worker=module(case)),
            unique=case["expect"]["unique"],
            at=case["expect"].get("scheduled_at"),
            delay=case["expect"].get("delay_seconds")
            if case["expect"]["state"] == "scheduled"
            else None,
        )
        for case in CASES
    ]
    shop = offline[0]
    lines = evaluate(shop.root, shop.bridge, "requests.exs", f"rows = {literal(rows)}").splitlines()
    return {json.loads(line)["type"]: line for line in lines}


@pytest.mark.toolchain
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_a_stored_row_gives_the_producers_bytes(produced, from_stored_rows, case):
    job_type = oracles.job_type("option", case)
    assert comparable(from_stored_rows[job_type], case) == comparable(produced[job_type], case)


@pytest.fixture(scope="module")
def relayed(offline):
    """What real Oban and the relay send for the same calls."""
    need_oban()
    shop = offline[0]
    with Double("redis") as double:
        shop.start(double.url)
        with closing(shop):
            shop.configure(routes=f"[{', '.join(f'{{{module(c)}, :ojs}}' for c in CASES)}]")
            for queue in {case["expect"]["queue"] for case in CASES}:
                shop.eval(f'Oban.start_queue(queue: "{queue}", limit: 5)')
            for case in CASES:
                shop.eval(f'{module(case)}.perform(%Oban.Job{{args: %{{"insert" => true}}}})')
                if case["expect"]["state"] == "scheduled":
                    shop.eval(f"OJS.move({module(case)})")
            until(lambda: sum(name.startswith("option") for name in requests(double)) == len(CASES))
        assert not double.violations
        return requests(double)


@pytest.mark.live
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_the_relay_adds_only_the_rows_id_and_time(produced, relayed, case):
    job_type = oracles.job_type("option", case)
    added = r',?"inserted_at":"[^"]+","row":\d+'
    body = re.sub(added, "", relayed[job_type]).replace("{,", "{")
    body = re.sub(r',"meta":{"oban2ojs":{}}|"oban2ojs":{},|,"oban2ojs":{}', "", body)
    assert comparable(body, case) == comparable(produced[job_type], case)


@pytest.mark.toolchain
def test_the_bridge_keeps_tenants_and_spellings_apart_as_producers_do(tmp_path):
    app = shutil.copytree(CASE_FOLDERS / "tenant-prefixes", tmp_path / "depot")
    project = convert(app, "python", tmp_path / "out")
    oban2ojs("convert", app, "--target", "elixir", check=False)
    args = {"customer": 1.0, "note": "n"}
    calls = [(name, queue) for name in ("North", "South", "East") for queue in ("bills", "Bills")]

    with Double("redis") as double:
        code = "from jobs import policies, runtime\n" + "".join(
            f"runtime.insert(runtime.merge(policies.DEPOT_BILL.new({args}, "
            f"instance='Depot.{name}'), {{'queue': '{queue}'}}))\n"
            for name, queue in calls
        )
        # Only a project whose code names `merge` gets it.
        (project / "inserts.py").write_text(code)
        connected(convert(app, "python", project), "python")
        run(sys.executable, "inserts.py", cwd=project, env={"OJS_URL": double.url})
        assert sum(job["type"] == "depot.bill" for job in double.jobs.values()) == len(calls)
        produced = sent(double)

    states = ["suspended", "available", "scheduled", "executing", "retryable", "completed"]
    unique = {"fields": ["args", "queue", "worker"], "keys": [], "period": 3600, "states": states}
    job = Fields(args=args, max_attempts=20, meta={}, priority=0, tags=[], worker="Depot.Bill")
    rows = [
        Fields(
            job=Fields(job, queue=queue),
            instance=f"Depot.{name}",
            unique=unique | {"timestamp": "inserted_at"},
            at=None,
            delay=None,
        )
        for name, queue in calls
    ]
    relayed = evaluate(app, "Depot.OJS", "requests.exs", f"rows = {literal(rows)}")
    assert relayed.splitlines() == produced
