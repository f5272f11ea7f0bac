"""`Repo.stream` holds one batch at a time, however many rows there are."""

import os
import re
from pathlib import Path

import pytest

from tests.database.harness import Application
from tests.database.server import database
from tests.support.projects import write_app
from tests.support.running import Project

WORKER = """
defmodule Shop.Reading do
  use Ecto.Schema

  schema "readings" do
    field :text, :string
  end
end

defmodule Shop.Total do
  use Oban.Worker
  import Ecto.Query
  alias Shop.Repo

  def perform(%Oban.Job{args: %{"rows" => rows} = args}) do
    query = from(r in Shop.Reading, where: r.id <= ^rows)

    Repo.transaction(
      fn ->
        total = if args["at_once"], do: total(Repo.all(query)), else: total(Repo.stream(query))
        [total, File.read!("/proc/self/status")]
      end,
      timeout: :infinity
    )
  end

  defp total(readings), do: readings |> Stream.map(&byte_size(&1.text)) |> Enum.sum()
end
"""
WIDTH = 1000
FEW = 10_000
SLACK_MB = 15


@pytest.fixture(scope="module", params=["python", "go"])
def project(request, postgres, tmp_path_factory):
    if not Path("/proc/self/status").exists():
        pytest.skip("the peak of memory is read from /proc")
    folder = tmp_path_factory.mktemp("streaming")
    app = write_app(folder / "app", Application({"lib/total.ex": WORKER}, "").all_files)
    return Project(app, request.param, folder / "jobs")


@pytest.mark.toolchain
@pytest.mark.parametrize("rows", [60_000, pytest.param(1_000_000, marks=pytest.mark.live)])
def test_memory_does_not_grow_with_the_rows(project, postgres, rows):
    if rows > 60_000 and not os.environ.get("OBAN_DATABASE_URL"):
        pytest.skip("OBAN_DATABASE_URL is not set")
    readings = f"""create view readings as
        select id, repeat('x', {WIDTH}) as text from generate_series(1::bigint, {rows}) id"""

    with database(postgres, readings) as url:

        def peak_mb(rows, **args):
            ran = project.run("shop.total", {"rows": rows, **args}, env={"DATABASE_URL": url})
            total, status = ran["result"]
            assert total == rows * WIDTH
            return int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) / 1024

        few, all_streamed, held = peak_mb(FEW), peak_mb(rows), peak_mb(60_000, at_once=True)
    print(f"{few:.0f} MB for {FEW} rows, {all_streamed:.0f} MB for {rows}")
    assert all_streamed < few + SLACK_MB < held
