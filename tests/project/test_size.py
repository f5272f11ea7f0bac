"""A project gets the parts of the runtime that it uses. With `-s`, this prints their size."""

import sys

import pytest

from oban2ojs import pipeline
from oban2ojs.model.files import Owner
from tests.support.projects import convert, run, write_app
from tests.workspace.shop import Shop

EMPTY = "defmodule Empty do\n  use Oban.Worker\n  def perform(_job), do: :ok\nend\n"
BATCH = """
defmodule Many do
  use Oban.Pro.Worker
  def process(_job), do: [new(%{})] |> Oban.Pro.Batch.new() |> Oban.insert_all()
end
"""
STARTER = """
defmodule Starter do
  alias Oban.Pro.Workflow

  def start(ids) do
    ids
    |> Enum.reduce(Workflow.new(), &Workflow.add(&2, &1, Empty.new(%{id: &1})))
    |> Oban.insert_all()
  end
end
"""
SUFFIXES = {"python": ".py", "go": ".go"}
FOR_WORKFLOWS = {"stages", "workflow", "pro"}


def generated(folder, target, source):
    analysis = pipeline.analyse(write_app(folder, {"lib/worker.ex": source}))
    files = pipeline.generate(analysis, target, "jobs").files
    return [file for file in files if file.path.endswith(SUFFIXES[target])]


def runtime(paths):
    return {path.rpartition("/")[2].partition(".")[0] for path in paths if "/runtime/" in path}


@pytest.mark.parametrize(("target", "most"), [("python", 6_600), ("go", 10_700)])
def test_an_empty_worker_gets_no_workflows(tmp_path, target, most):
    files = generated(tmp_path, target, EMPTY)
    lines = sum(file.text.count("\n") for file in files)
    print(f"{target}: {lines} lines")
    assert lines <= most
    assert runtime(file.path for file in files).isdisjoint({*FOR_WORKFLOWS, "oban"})


def test_code_outside_the_project_can_build_the_applications_workflows(tmp_path):
    app = write_app(tmp_path / "app", {"lib/worker.ex": EMPTY, "lib/starter.ex": STARTER})
    project = convert(app, "python", tmp_path / "out")
    assert "as a step" in (project / "jobs/producers.py").read_text()
    run(sys.executable, "-c", "from jobs.runtime import Batch, Workflow", cwd=project)


@pytest.mark.parametrize("target", SUFFIXES)
def test_workflows_stay_once_a_project_has_had_them(tmp_path, target):
    shop = Shop(tmp_path, target)
    shop.worker("bill")
    write_app(shop.app, {"lib/many.ex": BATCH})
    shop.convert()
    assert runtime(shop.snapshot()) >= FOR_WORKFLOWS
    shop.drop("many")
    shop.convert()
    assert "stages" in runtime(shop.snapshot())


@pytest.mark.parametrize("target", SUFFIXES)
def test_the_tool_owns_nothing_among_the_handlers_and_ports(tmp_path, target):
    files = generated(tmp_path, target, EMPTY.replace(":ok", "Shop.run()"))
    inside = [one for one in files if "/handlers/" in one.path or "/ports/" in one.path]
    assert len(inside) >= 4 and not any(one.owner is Owner.TOOL for one in inside)
