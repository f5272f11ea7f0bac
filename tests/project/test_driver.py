"""Only a project with a query has a driver, and one that gains its first query says so."""

import ast
import random
import shutil
import sys
import tomllib

import pytest

from oban2ojs.ir.modules import REPO
from oban2ojs.stdlib import library
from oban2ojs.workspace.python_project import DRIVER, with_driver
from tests.database.test_records import APP as RECORDS
from tests.project.projects import assert_clean
from tests.scenarios.tills import TILL
from tests.support.projects import convert, oban2ojs, run, scan, tree, write_app
from tests.support.running import LANGUAGES, Project

WITHOUT_A_QUERY = """
defmodule Till.Repo do
  use Ecto.Repo, otp_app: :till, adapter: Ecto.Adapters.Postgres
end

defmodule Till.Check do
  use Oban.Worker

  def perform(%Oban.Job{args: args}) do
    changeset = Ecto.Changeset.cast({%{}, %{total: :integer}}, args, [:total])
    if changeset.valid?, do: :ok, else: {:cancel, :invalid}
  end
end
"""
# What each distribution lets a project import. The SDK needs `cryptography`, and zoneinfo `tzdata`.
IMPORTS = {
    "openjobspec @ git+https://github.com/openjobspec/ojs-python-sdk@v0.4.1": {"ojs"},
    "cryptography": set(),
    "httpx": {"httpx"},
    "tzdata": set(),
    DRIVER: {"psycopg", "psycopg_pool"},
}
NO_ADDRESS = {"DATABASE_URL": ""}


def assert_lists_what_it_imports(project, target):
    if target == "go":
        run("go", "mod", "tidy", "-diff", cwd=project)
        return
    trees = (ast.parse(path.read_bytes()) for path in project.glob("jobs/**/*.py"))
    imported = set()
    for node in (node for module in trees for node in ast.walk(module)):
        if isinstance(node, ast.Import):
            imported |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            imported.add(node.module.partition(".")[0])
    listed = tomllib.loads((project / "pyproject.toml").read_text())["project"]["dependencies"]
    imported -= {*sys.stdlib_module_names, "typing_extensions"}  # only type checkers read that
    assert imported == set().union(*map(IMPORTS.__getitem__, listed))


def mentions(project, *words):
    files = tree(project).items()
    return [path for path, data in files if any(word.encode() in data for word in words)]


@pytest.mark.parametrize("target", LANGUAGES)
def test_a_changeset_alone_needs_no_driver(tmp_path, target):
    app = shutil.copytree(TILL, tmp_path / "app")
    project = Project(write_app(app, {"lib/till.ex": WITHOUT_A_QUERY}), target, tmp_path / "out")
    assert mentions(project.folder, "psycopg", "jackc", "DATABASE_URL") == []
    assert project.waiting(NO_ADDRESS) == {}
    assert project.run("till.check", {"total": "x"})["outcome"] == "cancelled"
    assert_lists_what_it_imports(project.folder, target)


@pytest.mark.parametrize("target", LANGUAGES)
def test_a_project_whose_repo_was_in_elixir_is_told_what_it_now_needs(tmp_path, target):
    app, out = shutil.copytree(TILL, tmp_path / "app"), tmp_path / "out"
    write_app(app, {"oban2ojs.toml": '[functions]\nport = ["Till.Repo"]\n'})
    convert(app, target, out)
    assert mentions(out, "psycopg", "jackc", "DATABASE_URL") == []
    manifest, comment = ("go.mod", "//") if target == "go" else ("pyproject.toml", "#")
    with (out / manifest).open("a") as file:
        file.write(f"\n{comment} mine\n")

    (app / "oban2ojs.toml").unlink()
    told = oban2ojs("convert", app, "--target", target, "--out", out).stdout
    assert "3 job types" in told and "export DATABASE_URL=" in told
    assert (DRIVER in told) == (target == "python")
    assert "export DATABASE_URL=" in (out / "README.md").read_text()
    oban2ojs("checklist", app, "--out", tmp_path / "list.md", "--project", out)
    checklist = (tmp_path / "list.md").read_text()
    assert "Set `DATABASE_URL`" in checklist and "Keep `oban_jobs`" in checklist

    assert f"{comment} mine" in (out / manifest).read_text()
    waiting = Project(app, target, out).waiting(NO_ADDRESS)
    assert waiting.keys() == {"till.count", "till.sell", "till.sql"}
    if target == "python":
        assert_lists_what_it_imports(out, target)


@pytest.mark.toolchain
def test_a_project_with_a_query_is_clean(tmp_path, target):
    project = convert(TILL, target, tmp_path / "out")
    assert_lists_what_it_imports(project, target)
    assert_clean(project, target)


@pytest.mark.toolchain
def test_a_project_that_writes_records_in_every_way_is_clean(tmp_path, target):
    app = write_app(tmp_path / "app", RECORDS.all_files)
    assert_clean(convert(app, target, tmp_path / "out"), target)


def test_one_function_of_the_repo_can_be_kept_as_a_port(tmp_path):
    app = shutil.copytree(TILL, tmp_path / "app")
    write_app(app, {"oban2ojs.toml": '[functions]\nport = ["Till.Repo.query!/1"]\n'})
    runs = {worker["module"]: worker["runs"] for worker in scan(app)["workers"]}
    assert (runs["Till.Count"], runs["Till.Check"]) == ("with_elixir", "alone")


def test_the_functions_that_need_a_connection_are_those_of_the_repo():
    connecting = {one for one in library.functions() if one.effect in ("database", "transaction")}
    assert connecting == set(library.functions_of(REPO))


GENERATED = f'[project]\ndependencies = ["httpx", "{DRIVER}"]\n'.encode()


def test_the_driver_is_added_to_any_layout_and_nothing_else_changes():
    chance = random.Random(16)
    for _ in range(200):
        gap = chance.choice(["", " ", "\n", "\n    ", "  # ours\n\t"])
        items = chance.sample(['"httpx"', "'stripe>=1'", '"psycopg2"', '"psycopg-pool"'], k=3)
        listed = f",{gap}".join(items[: chance.randrange(4)])
        tables = [
            f'[project]\nname = "a"\ndependencies{chance.choice(["=", " = "])}[{gap}{listed}]\n',
            '[tool.hatch.envs.default]\ndependencies = ["pytest"]\n',
            "# dependencies = []\n",
        ]
        chance.shuffle(tables)
        edited = "".join(tables).replace("\n", chance.choice(["\n", "\r\n"])).encode()
        changed = with_driver(edited, GENERATED)
        expected = tomllib.loads(edited.decode())
        expected["project"]["dependencies"].insert(0, DRIVER)
        assert tomllib.loads(changed.decode()) == expected
        rest = changed.replace(f'"{DRIVER}",'.encode(), b"")
        assert b"".join(rest.split()) == b"".join(edited.split())
        assert with_driver(changed, GENERATED) == changed


@pytest.mark.parametrize(
    "edited",
    [b'[project]\ndependencies = ["Psycopg[c]==3.2.1"]\n', b"[tool.poetry]\n", b"[", b"\xff"],
)
def test_a_driver_of_ones_own_or_another_layout_is_left_alone(edited):
    assert with_driver(edited, GENERATED) == edited
