"""The Elixir of the OJS migration guide converts, and keeps what the guide's own Go loses."""

import json
import re

import pytest

from tests.project.projects import PACKAGE, assert_clean, connect, produce
from tests.scenarios.double import Double
from tests.scenarios.harness import until
from tests.support.projects import convert, scan, shared, write_app

OTHERS = ("Cleanup", "Digest", "Fetch", "Transform", "Load")


@pytest.fixture
def app(tmp_path):
    guide = shared("background/oban-migration-guide.txt").read_text(encoding="utf-8")
    worker, inserts, workflow, crontab = re.findall(
        r"^Before \(.*?\):\n(.*?)^After", guide, re.S | re.M
    )
    others = "".join(
        f"defmodule MyApp.Workers.{name}Worker do\n use Oban.Worker\n"
        f' require Logger\n def perform(_), do: Logger.info("ran {name}")\nend\n'
        for name in OTHERS
    )
    functions = f"def mail(users) do\n{inserts}\nend\ndef load do\n{workflow}\nend"
    queues = "config :my_app, Oban, queues: [default: 5, email: 5, critical: 5]\n"
    return write_app(
        tmp_path / "app",
        {
            "lib/workers.ex": worker + others,
            "lib/my_app.ex": f"defmodule MyApp do\n{functions}\nend\n",
            "config/config.exs": f"import Config\n{queues}{crontab}",
        },
    )


def test_scan(app):
    result = scan(app)
    simple, with_options, bulk, _ = (insert["options"] for insert in result["inserts"])
    for options in (simple, bulk):
        assert (options["queue"], options["retry"]["max_attempts"]) == ("email", 5)
    assert simple["unique"]["period"] == with_options["unique"]["period"] == "PT60S"
    assert "unique" not in bulk
    assert (with_options["queue"], with_options["retry"]["max_attempts"]) == ("critical", 10)
    assert (with_options["priority"], with_options["tags"]) == (3, ["high-priority"])
    assert [(entry["expression"], entry["timezone"]) for entry in result["cron"]] == [
        ("0 3 * * *", "Etc/UTC"),
        ("0 9 * * 1", "Etc/UTC"),
    ]
    assert [workflow["shape"] for workflow in result["workflows"]] == ["chain"]


@pytest.mark.toolchain
def test_the_project_is_clean(app, tmp_path, target):
    assert_clean(convert(app, target, tmp_path / "out"), target)


@pytest.mark.toolchain
def test_producers_send_what_scan_shows(app, tmp_path, target):
    later = "2099-01-01T00:00:00.000000Z"
    calls = {
        "python": [
            "one(producers.my_app_mail())",
            f"one(producers.my_app_mail_2(scheduled_at='{later}'))",
            "many(producers.my_app_mail_3([{'to': 'a'}, {'to': 'a'}]))",
        ],
        "go": [
            "one(producers.MyAppMail(ctx))",
            f'one(producers.MyAppMail2(ctx, "{later}"))',
            'many(producers.MyAppMail3(ctx, []producers.MyAppMail3Item{{"a"}, {"a"}}))',
        ],
    }
    with Double("postgres") as double:
        project = convert(app, target, tmp_path / "out", PACKAGE)
        assert len(set(produce(connect(project, target, (double.url, double)), target, calls))) == 4
    simple, with_options, bulk, _ = (insert["options"] for insert in scan(app)["inserts"])
    jobs = map(json.loads, double.bodies("/jobs"))
    sent = [job["options"] for job in jobs if job["type"] != "oban2ojs.note"]
    assert sent == [simple, with_options | {"delay_until": later}]
    (batch,) = map(json.loads, double.bodies("/jobs/batch"))
    assert [job["options"] for job in batch["jobs"]] == [bulk, bulk]
    assert not double.violations


def test_the_workflow_runs_in_order(app, tmp_path, target, server):
    stack = connect(convert(app, target, tmp_path / "out", PACKAGE), target, server)
    calls = {
        "python": ["many(producers.my_app_load_workflow())"],
        "go": ["many(producers.MyAppLoadWorkflow(ctx))"],
    }
    with stack.serving() as worker:
        produce(stack, target, calls)
        until(lambda: "ran Load" in worker.output)
        assert re.findall(r"ran (\w+)", worker.output) == ["Fetch", "Transform", "Load"]
