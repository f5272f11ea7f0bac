"""What becomes of a job on a server when the application is away, and in a shadow run."""

import time

import pytest

from tests.calls.writing import having
from tests.scenarios.double import Double
from tests.scenarios.harness import Stack, build, connected, until
from tests.support.running import Project

pytestmark = pytest.mark.toolchain


@pytest.fixture(scope="module", params=["python", "go"])
def program(request, lab, tmp_path_factory):
    return build(lab.root, request.param, tmp_path_factory.mktemp(request.param) / "out", sdk=False)


@pytest.fixture
def stack(program):
    with Double() as double:
        yield Stack(program, double.url, double)
    assert not double.violations


def test_a_job_waits_for_the_application_and_spends_no_attempt(lab, stack):
    with lab.node() as node:
        node.kill()
        with stack.serving(env=node.env) as worker:
            waiting = stack.enqueue("lab.plain", {"id": 1})["id"]
            assert stack.reaches(stack.enqueue("lab.alone", {})["id"])["state"] == "completed"
            until(lambda: "cannot be reached" in worker.output)
            node.start()
            done = stack.reaches(waiting)
    assert done["state"] == "completed" and not done.get("errors")


def test_it_waits_too_if_the_application_goes_before_its_first_effect(lab, stack):
    with lab.node() as node, stack.serving(env=node.env) as worker:
        job = stack.enqueue("lab.sleeper", {})["id"]
        until(lambda: "sleeping" in worker.output)
        node.kill()
        until(lambda: "went away" in worker.output)
        node.start()
        done = stack.reaches(job)
        assert node.notes() == ["after sleeping"]
    assert done["state"] == "completed" and not done.get("errors")


def test_a_call_whose_answer_was_lost_is_not_sent_again(lab, stack):
    with lab.node() as node, stack.serving(env=node.env):
        job = stack.enqueue("lab.edges", {"in_transaction": "sleep there", "for": 60_000})["id"]
        until(lambda: node.notes() == ["begun"])
        node.kill()
        node.start()
        (error,) = stack.reaches(job, "retryable")["errors"]
        time.sleep(0.5)
        assert "was lost" in error["message"] and node.notes() == []


def test_a_cancellation_kills_the_process(node, stack):
    with stack.serving(env=node.env):
        job = stack.enqueue("lab.edges", {"in_transaction": "sleep there", "for": 60_000})["id"]
        until(lambda: node.notes() == ["begun"])
        stack.request("DELETE", f"/v1/jobs/{job}")
        until(lambda: node.notes() == ["begun", "died: :killed"])


def shadow(stack, job_type):
    meta = {"oban2ojs": {"copy": {"route": "shadow", "queue": "default"}}}
    options = {"queue": "oban2ojs-copies.lab"}
    body = {"type": job_type, "args": [{"id": 1}], "meta": meta, "options": options}
    job = stack.request("POST", "/v1/jobs", body)["job"]["id"]
    return stack.reaches(job)["result"]["oban2ojs"]["shadow"]


@pytest.mark.parametrize("target", ["python", "go"])
def test_in_a_shadow_run_a_call_is_an_effect_unless_it_is_marked(lab, node, target, tmp_path):
    project = Project(lab.root, target, tmp_path / "out")
    for marked, outcome in (
        (["Lab.account/0"], "stopped"),
        (["Lab.account/0", "Lab.total/1"], "completed"),
    ):
        with having(project, read_only=marked), Double() as double:
            stack = Stack(connected(project.folder, target), double.url, double)
            with stack.serving(env=node.env):
                assert shadow(stack, "lab.plain")["outcome"] == outcome
                assert shadow(stack, "lab.late") == {
                    "outcome": "stopped",
                    "at": "Lab.Late.perform/1",
                }
                assert shadow(stack, "lab.billing")["outcome"] == "stopped"
    assert node.notes() == []
