"""The cases about bodies, converted and run."""

import json
import shutil

import pytest

from tests.support.paths import CASES
from tests.support.projects import command_line, convert, run, scan, write_app

TARGETS = ["python", pytest.param("go", marks=pytest.mark.toolchain)]
pytestmark = pytest.mark.parametrize("target", TARGETS)


class Project:
    def __init__(self, app, target, folder):
        self.root, self._target = convert(app, target, folder / "out"), target
        self.build()

    def build(self):
        self._command = command_line(self.root, self._target)

    def run(self, job_type, **args):
        done = run(*self._command, "run", job_type, json.dumps(args), cwd=self.root, check=False)
        return json.loads(done.stdout.splitlines()[-1])

    def status(self, job_type):
        done = run(*self._command, "status", "--format=json", cwd=self.root, check=False)
        rows = json.loads(done.stdout)["job_types"]
        return next(row for row in rows if row["type"] == job_type)

    def files(self, folder):
        paths = (path for path in self.root.rglob("*.*") if path.suffix in (".py", ".go"))
        return [path for path in paths if folder in path.relative_to(self.root).parts[:-1]]

    def text(self, folder):
        return "".join(path.read_text() for path in self.files(folder))

    def rewrite(self, folder, marker, new=""):
        """Replaces each line that has `marker`."""
        for path in self.files(folder):
            lines = path.read_text().splitlines(keepends=True)
            changed = (
                f"{line[: len(line) - len(line.lstrip())]}{new}\n" if marker in line else line
                for line in lines
            )
            path.write_text("".join(changed))
        self.build()


def findings(app, worker):
    return {one["code"] for one in scan(app)["findings"] if one["worker"] == worker}


def test_wrapped_perform(target, tmp_path):
    app = CASES / "wrapped-perform"
    assert "wrapped_function" in findings(app, "Depot.Charge")
    project = Project(app, target, tmp_path)
    assert not project.status("depot.charge")["ready"]
    assert project.run("depot.charge", paused=True)["outcome"] == "not_ported"
    project.rewrite("handlers", "NotPorted(", "_ = ex.Missing" * (target == "go"))
    assert project.status("depot.charge")["ready"]
    assert project.run("depot.charge")["result"] == "charged"


def test_tenant_filter(target, tmp_path):
    app = shutil.copytree(CASES / "tenant-filter", tmp_path / "app")
    assert "repo_hook" in findings(app, "Depot.Purge")
    project = Project(app, target, tmp_path)
    for text in (project.text("ports"), (project.root / "MIGRATION_REPORT.md").read_text()):
        assert "where(query, org_id: ^opts[:org])" in text
        assert "[org: Process.get(:org)]" in text

    answer = "return (1, None)" if target == "python" else "return 1, nil"
    if target == "go":
        project.rewrite("ports", 'NotPorted("Depot.Repo', "return nil")
    project.rewrite("ports", 'NotPorted("Depot.', answer)
    assert project.run("depot.purge", org=1)["result"] == 1

    source = app / "lib/app.ex"
    source.write_text(source.read_text().replace("org_id:", "team_id:"))
    project = Project(app, target, tmp_path)
    assert not project.status("depot.purge")["ready"]
    assert project.run("depot.purge", org=1)["outcome"] == "not_ported"


def test_a_regex_with_lookahead_in_settings(target, tmp_path):
    project = Project(CASES / "settings", target, tmp_path)
    assert project.status("depot.peek")["ready"]
    assert project.run("depot.peek")["result"] is True


def test_new_syntax(target, tmp_path):
    app = CASES / "new-syntax"
    workers = {worker["module"]: worker for worker in scan(app)["workers"]}
    assert workers["Depot.Modern"]["ports"] == workers["Depot.Span"]["ports"] == []
    assert workers["Depot.Sigil"]["holes"] == 1
    project = Project(app, target, tmp_path)
    assert project.status("depot.modern")["ready"] and project.status("depot.span")["ready"]
    results = {
        "ranges": [[10, 6, 2], [1, 2, 3], "bd"],
        "sum": [6, 6, {"a": 2}],
        "date": ["2031-02-28", True, 1, 0],
        "get_in": "nil",
        "json": r'{{:error, {:unexpected_end, 1}}, "{\"a\":1.0e3,\"b\":\"\\u001F\"}"}',
        "pin": "ab",
    }
    assert {k: project.run("depot.modern", k=k)["result"] for k in results} == results
    assert project.run("depot.span")["outcome"] == "completed"


def test_snooze_periods(target, tmp_path):
    project = Project(CASES / "snooze-periods", target, tmp_path)
    assert project.run("depot.nap", k="tuple") == {"outcome": "snoozed", "seconds": 10800}
    assert project.run("depot.nap", k="zero") == {"outcome": "snoozed", "seconds": 0}
    for kind in ("neg", "float", "string", "ms", "three", "cancel"):
        assert project.run("depot.nap", k=kind)["outcome"] == "completed"
    assert project.run("depot.nap_helper") == {"outcome": "snoozed", "seconds": 120}


@pytest.mark.parametrize(("version", "outcome"), [("2.23.1", "failed"), ("2.24.0", "snoozed")])
def test_a_period_in_months_follows_the_version_of_oban(version, outcome, target, tmp_path):
    worker = "defmodule Nap do\nuse Oban.Worker\ndef perform(_), do: %s\nend"
    files = {
        "lib/nap.ex": worker % "{:snooze, Oban.Period.to_seconds({1, :month})}",
        "mix.lock": f'%{{\n  "oban": {{:hex, :oban, "{version}", "", [:mix], []}},\n}}',
    }
    project = Project(write_app(tmp_path / "app", files), target, tmp_path)
    assert project.run("nap")["outcome"] == outcome


def test_task_yield(target, tmp_path):
    app = CASES / "task-yield"
    [worker] = scan(app)["workers"]
    assert (worker["holes"], worker["ports"]) == (3, ["Depot.Mailer.deliver/1"])
    project = Project(app, target, tmp_path)
    assert ("def send_one(" if target == "python" else ") sendOne(") in project.text("handlers")
    assert "Depot.Mailer.deliver/1" in project.text("ports")
    assert project.run("depot.bounded", id=1)["outcome"] == "not_ported"


def test_a_default_that_go_cannot_write_shows_in_status(target, tmp_path):
    source = """defmodule Tag do
      use Oban.Pro.Worker
      args_schema do
        field :options, :map, default: %{mode: :fast}
      end
      def process(%{args: args}), do: {:ok, args.options.mode}
    end"""
    project = Project(write_app(tmp_path / "app", {"lib/tag.ex": source}), target, tmp_path)
    outcome = project.run("tag")["outcome"]
    assert (project.status("tag")["ready"], outcome) in ((True, "completed"), (False, "not_ported"))


def test_inspect_leaves_out_the_units_that_a_duration_lacks(target, tmp_path):
    shown = "{:ok, inspect(Duration.new!(minute: 2, day: 1))}"
    source = f"defmodule Span do\nuse Oban.Worker\ndef perform(_), do: {shown}\nend"
    project = Project(write_app(tmp_path / "app", {"lib/span.ex": source}), target, tmp_path)
    assert project.run("span")["result"] == "%Duration{day: 1, minute: 2}"
