"""Writing ports one at a time, and seeing how far that has come."""

import json
import shutil

import pytest

from tests.calls.writing import having
from tests.support.projects import oban2ojs
from tests.support.running import Project

pytestmark = pytest.mark.toolchain


def test_without_the_variables_nothing_changes(project, node):
    half = {"OJS_CALLS_ADDRESS": node.env["OJS_CALLS_ADDRESS"]}
    for env in (None, half):
        assert project.waiting(env)["lab.plain"] == ["Lab.account/0", "Lab.total/1"]
        assert project.run("lab.plain", {"id": 1}, env)["outcome"] == "not_ported"
    assert "need both" in project.cli("status", env=half).stderr


def test_a_written_port_wins_and_status_shows_it(project, node):
    assert project.run("lab.plain", {"id": 1}, node.env)["result"] == 8
    with having(project, ["Lab.total/1"]):
        assert project.run("lab.plain", {"id": 1}, node.env)["result"] == 1000
        row = project.status(node.env)["lab.plain"]
        assert [name.lower() for name in row["translated"]] == ["perform"]
        assert (row["written"], row["in_elixir"]) == (["Lab.total/1"], ["Lab.account/0"])
        assert (row["ready"], row["runs"]) == (True, "with_elixir")
        text = project.cli("status", env=node.env).stdout
        assert "  written: Lab.total/1\n  in Elixir: Lab.account/0\n" in text
        assert "write Lab.note/1 next: it frees 1 of the 4 that need it\n" in text


def test_a_job_type_with_every_port_written_needs_no_application(project, node):
    away = node.env | {"OJS_CALLS_ADDRESS": "127.0.0.1:1"}
    assert "cannot be reached" in project.waiting(away)["lab.plain"][0]
    with having(project, ["Lab.total/1", "Lab.account/0"]):
        assert project.status(away)["lab.plain"]["runs"] == "alone"
        assert project.run("lab.plain", {"id": 1}, away)["result"] == 1000


@pytest.mark.parametrize("port", ["Lab.Repo.insert/1", "Lab.put_tenant/1"])
def test_state_has_one_home(project, node, port):
    with having(project, [port]):
        reasons = project.waiting(node.env)["lab.billing"]
        assert any("the state of their process with the written" in one for one in reasons)
        assert project.run("lab.billing", {}, node.env)["outcome"] == "not_ported"
    assert node.notes() == []


def test_a_port_that_shares_no_state_may_be_written_inside_a_transaction(project, node):
    with having(project, ["Lab.total/1"]):
        assert project.run("lab.billing", {}, node.env)["outcome"] == "completed"
    assert node.notes() == ["committed acme 1000"]


def compared(project, node, job_type):
    done = project.cli("run", job_type, '{"id": 1}', "--compare", env=node.env)
    return done.stdout, json.loads(done.stdout.splitlines()[-1])


def test_compare_shows_each_difference(project, node):
    both = ["Lab.total/1", "Lab.account/0"]
    with having(project, both, read_only=["Lab.account/0"]):
        printed, ran = compared(project, node, "lab.plain")
    differences = ['value[:name]: the port gave "Bo", and Elixir "Ada"']
    assert ran["compared"] == [{"port": "Lab.account/0", "args": "[]", "differences": differences}]
    assert f"Lab.account/0 with []: {differences[-1]}" in printed
    assert ran["result"] == 1000
    assert project.cli("run", "lab.plain", "--compare").returncode == 2


def test_compare_goes_on_with_elixirs_value_where_the_port_lacks_its_state(project, node):
    with having(project, ["Lab.tenant/0"], read_only=["Lab.tenant/0"]):
        _, ran = compared(project, node, "lab.billing")
    assert ran["compared"][0]["differences"] == ['value: the port gave "other", and Elixir "acme"']
    assert node.notes() == ["committed acme 3"]


def test_a_function_that_the_deployed_application_lacks_is_not_waited_into(
    project, lab, node, tmp_path
):
    newer = shutil.copytree(lab.root, tmp_path / "lab")
    source = newer / "lib/workers.ex"
    source.write_text(
        source.read_text().replace("{:ok, Lab.total([id,", '{Lab.note("ran"), Lab.new([id,')
    )
    project = Project(newer, project.target, tmp_path / "out")
    (reason,) = project.waiting(node.env)["lab.plain"]
    assert reason.startswith("Lab.new/1, which the application does not offer")
    assert project.run("lab.plain", {"id": 1}, node.env)["outcome"] == "not_ported"
    assert node.notes() == []


def test_a_filled_hole_brings_the_job_back_from_elixir(project, node):
    (path,) = (
        project.folder.glob("*/handlers/lab_holed.py")
        if project.target == "python"
        else (project.folder.glob("*/handlers/lab_holed_handler.go"))
    )
    filled = {
        "python": "def perform(job):\n    return 'here'\n\n\ndef timeout(job):\n    return 9000\n",
        "go": 'package handlers\n\nimport "jobs/internal/runtime"\n\ntype LabHoled struct{}\n\n'
        'func (LabHoled) Perform(*runtime.Job) any { return "here" }\n'
        "func (LabHoled) Timeout(*runtime.Job) any { return 9000 }\n",
    }
    with project.holding(path, filled[project.target]):
        assert project.run("lab.holed", {}, node.env) == {"outcome": "completed"}
        assert project.status(node.env)["lab.holed"]["runs"] == "alone"


def test_go_code_that_calls_a_stub_itself_is_told_so(lab, node):
    project, path = lab.project("go"), "internal/handlers/lab_plain_handler.go"
    text = (project.folder / path).read_text()
    assert "app.LabAccount(ctx)" in text
    direct = text.replace("app.LabAccount(ctx)", "lab.Account(ctx)") + "\nvar _ = app.LabAccount\n"
    direct = direct.replace('"context"', '"context"\nlab "jobs/internal/ports/lab"')
    with project.holding(path, direct):
        assert "called through the package app" in project.waiting(node.env)["lab.plain"][0]


def test_the_checklist_says_the_same(lab, tmp_path):
    project = lab.project("python")
    with having(project, ["Lab.total/1"]):
        oban2ojs("checklist", lab.root, "--project", project.folder, "--out", tmp_path / "list.md")
    text = (tmp_path / "list.md").read_text()
    assert "`Lab.note/1` frees the most" in text
    for part in (
        "`Lab.total/1`, written",
        "`Lab.account/0`, in Elixir",
        "Translated",
        "whole in Elixir",
    ):
        assert part in text
