"""With no port written, a handler's calls behave as the worker's own did."""

import json
import re
import signal
import subprocess

import pytest

from tests.calls.lab import HERE
from tests.project.projects import assert_clean
from tests.scenarios.harness import until

pytestmark = pytest.mark.toolchain

CASES = re.findall(r'defp check\("(.*?)"', (HERE / "app/lib/workers.ex").read_text())
ON_OBAN = """
job = %%Oban.Job{args: %%{"case" => "%s"}, attempt: 1, conf: Oban.config()}
{:ok, shown} = Task.await(Task.async(fn -> Lab.Same.perform(job) end))
shown
"""


def test_the_projects_are_clean(project):
    assert_clean(project.folder, project.target)


@pytest.mark.parametrize("case", CASES)
def test_it_ends_as_in_elixir(project, node, case):
    node.eval("for id <- 1..2, do: Oban.insert!(Lab.Plain.new(%{id: id})); :ok")
    expected, effects = node.eval(ON_OBAN % case), node.notes()
    node.forget()
    ran = project.run("lab.same", {"case": case}, node.env)
    assert ran == {"outcome": "completed", "result": expected}
    assert node.notes() == effects


def test_those_cases_run_in_the_handler(project, node):
    rows = project.status(node.env)
    assert [rows[name]["whole"] for name in ("lab.same", "lab.edges")] == [[], []]
    assert all(row["ready"] for row in rows.values())


def test_a_raise_fails_the_job_with_its_message_and_its_trace(project, node):
    done = project.cli("run", "lab.edges", '{"case": "raise"}', env=node.env)
    assert json.loads(done.stdout)["reason"] == "(Lab.Declined) declined with 51"
    assert re.search(r"In Elixir:\n.*lab.ex:\d+: Lab.fail/1", done.stderr)


def test_a_failure_shows_no_more_of_a_struct_than_elixir_would(project, node):
    assert project.run("lab.edges", {"case": "private"}, node.env)["reason"] == "#Account<7>"


def test_no_catch_takes_the_death_of_the_process(project, node):
    ran = project.run("lab.edges", {"case": "crash"}, node.env)
    assert ran["outcome"] == "failed" and "process exited: :boom" in ran["reason"]


@pytest.mark.parametrize("where", ["sleep here", "sleep there"])
def test_a_timeout_kills_the_process(project, node, where):
    ran = project.run(
        "lab.edges", {"in_transaction": where, "for": 60_000, "timeout": 500}, node.env
    )
    assert "timed out" in ran["reason"]
    until(lambda: node.notes() == ["begun", "died: :killed"])


def test_elixir_cannot_rescue_unported_code_and_commit(project, node):
    ran = project.run("lab.edges", {"in_transaction": "unported", "for": 0}, node.env)
    assert ran["outcome"] == "not_ported"
    until(lambda: node.notes() == ["begun", "died: :killed"])


def test_an_insert_in_a_transaction_is_obans_own(project, node):
    ran = project.run("lab.edges", {"in_transaction": "insert", "for": 0}, node.env)
    assert ran["outcome"] == "completed" and "enqueued" not in ran
    rows = 'for %{tags: ["inside"]} = job <- Lab.Repo.all(Oban.Job), do: [job.worker, job.args]'
    assert node.eval(rows)[-1] == ["Lab.Plain", {"id": 1}]


def started(project, node, args):
    command = [*project.command, "run", "lab.edges", json.dumps(args)]
    process = subprocess.Popen(command, cwd=project.folder, env=node.env, stdout=subprocess.PIPE)
    until(lambda: node.notes() == ["begun"])
    return process


@pytest.mark.parametrize("where", ["sleep here", "sleep there"])
def test_a_dead_worker_kills_the_process(project, node, where):
    with started(project, node, {"in_transaction": where, "for": 60_000}) as process:
        process.kill()
    until(lambda: node.notes() == ["begun", "died: :killed"])


def test_a_frozen_worker_does_too_and_a_busy_one_does_not(project, lab):
    with lab.node(limits="[max_idle_ms: 1500]") as node:
        for where in ("sleep here", "sleep there"):
            ran = project.run("lab.edges", {"in_transaction": where, "for": 3500}, node.env)
            assert ran["outcome"] == "completed"
        node.forget()
        with started(project, node, {"in_transaction": "sleep there", "for": 60_000}) as process:
            process.send_signal(signal.SIGSTOP)
            try:
                until(lambda: node.notes() == ["begun", "died: :killed"])
            finally:
                process.kill()


def test_a_lost_answer_fails_the_attempt(project, lab):
    with lab.node() as node:
        process = started(project, node, {"in_transaction": "sleep there", "for": 60_000})
    ran = json.loads(process.communicate(timeout=20)[0])
    assert ran["outcome"] == "failed" and "was lost" in ran["reason"]


def test_an_attempt_may_finish_while_oban_stops(project, lab):
    with lab.node() as node:
        process = started(project, node, {"in_transaction": "sleep there", "for": 1500})
        node.eval("Supervisor.stop(Oban)")
        assert node.notes() == ["begun", "committed a"]
        assert json.loads(process.communicate(timeout=20)[0])["outcome"] == "completed"


@pytest.mark.parametrize(
    ("job_type", "args", "ending", "reason"),
    [
        ("holed", {}, {"result": 1}, "which needs the BEAM is not translated"),
        ("holed", {"snooze": 9}, {"seconds": 9}, "is not translated"),
        ("holed", {"depth": 999}, {"outcome": "completed"}, "is not translated"),
        ("holed", {"pause": 60_000, "timeout": 300}, {"outcome": "failed"}, "is not translated"),
        ("hooked", {}, {"result": 3}, "setting lab.hook holds a function"),
        ("with_macro", {}, {"result": True}, "Record.is_record/1 is a macro"),
    ],
)
def test_a_worker_runs_whole(project, node, job_type, args, ending, reason):
    assert project.run(f"lab.{job_type}", args, node.env).items() >= ending.items()
    assert reason in " ".join(project.status(node.env)[f"lab.{job_type}"]["whole"])


def test_a_closure_may_outlive_its_job(project, node):
    assert project.run("lab.late", {}, node.env)["outcome"] == "completed"
    until(lambda: node.notes() == ["late"])


def test_the_configuration_keeps_a_worker_or_a_function_in_elixir(project, node):
    assert project.run("lab.kept", {"items": [1, 2]}, node.env)["reason"] == "3"
    assert project.run("lab.partly", {"items": [1, 2]}, node.env)["result"] == 4
    rows = project.status(node.env)
    assert rows["lab.kept"]["in_elixir"] == ["Lab.Kept.perform/1"]
    assert rows["lab.partly"]["in_elixir"] == ["Lab.Partly.total/1"]
