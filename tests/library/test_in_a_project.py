"""Tasks, the process dictionary and the dependencies, in a converted application."""

import time

import pytest

from tests.support.projects import write_app
from tests.support.running import LANGUAGES, Project

WORKERS = {
    "Crash": """
        try do
          Task.async(fn -> raise "boom" end) |> Task.await()
        rescue
          _ -> :ok
        catch
          _, _ -> :ok
        after
          File.write!(args["path"], "")
        end""",
    "Unawaited": """
        task = Task.async(fn -> Task.await(Task.async(fn -> exit(:lost) end)) end)
        Process.sleep(60_000)
        File.write!(args["path"], "")
        Task.await(task)""",
    "Slow": """
        task = Task.async(fn -> Process.sleep(args["ms"]) end)
        try do
          {:ok, Task.await(task, 300)}
        catch
          :exit, {:timeout, _} -> {:ok, [:late, Task.shutdown(task)]}
        end""",
    "State": """
        Process.put(:tenant, args["tenant"])
        seen =
          1..3
          |> Task.async_stream(fn number ->
            before = Shop.Tenant.current()
            Process.put(:tenant, number)
            [before, Shop.Tenant.current()]
          end)
          |> Enum.map(fn {:ok, both} -> both end)
        alone = Task.async(&Shop.Tenant.current/0) |> Task.await()
        {:ok, [seen, alone, Shop.Tenant.current()]}""",
    "Loops": """
        Process.put(:tenant, args["tenant"])
        late = Enum.map(1..2, fn n -> Task.async(fn -> hd([n, Process.sleep(50)]) end) end)
        {tasks, _} =
          Enum.reduce(1..3, {[], 0}, fn number, {tasks, total} ->
            task =
              Task.async(fn ->
                Process.sleep(50)
                [number, total, Shop.Tenant.current()]
              end)
            {tasks ++ [task], total + number}
          end)
        each = for number <- 1..2, do: Task.async(fn -> Process.sleep(50) && number end)
        {:ok, Task.await_many(late ++ tasks ++ each ++ Shop.Tenant.count_down(2, []))}""",
    "Invoice": """
        import Swoosh.Email
        total = args["prices"] |> Enum.reduce(Decimal.new(0), &Decimal.add/2) |> Decimal.div(3)
        due = args["at"] |> Timex.from_unix() |> Timex.shift(months: 1) |> Timex.end_of_week()
        mail =
          new()
          |> to({"Ann", "ann@example.com"})
          |> subject("#{Decimal.round(total, 2)} by #{Timex.format!(due, "{Mshort} {D}")}")
        {:ok, [mail.subject, Enum.map(mail.to, &elem(&1, 1)), Decimal.gt?(total, 3)]}""",
}
FILES = {
    "mix.exs": "defmodule Shop.MixProject do\ndef project, do: [app: :shop]\nend",
    "mix.lock": """%{
        "decimal": {:hex, :decimal, "2.3.0", ""},
        "swoosh": {:hex, :swoosh, "1.19.1", ""},
        "timex": {:hex, :timex, "3.7.13", ""}}""",
    "lib/tenant.ex": """defmodule Shop.Tenant do
        def current, do: Process.get(:tenant, 0)
        def count_down(0, tasks), do: tasks
        def count_down(left, tasks) do
          task =
            Task.async(fn ->
              Process.sleep(50)
              [left, current()]
            end)
          count_down(left - 1, [task | tasks])
        end
      end""",
    **{
        f"lib/{name.lower()}.ex": (
            f"defmodule Shop.{name} do\nuse Oban.Worker\n"
            f"def perform(%{{args: args}}) do{body}\nend\nend"
        )
        for name, body in WORKERS.items()
    },
}


@pytest.fixture(scope="module", params=LANGUAGES)
def project(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    return Project(write_app(folder / "app", FILES), request.param, folder / "out")


def test_every_worker_runs_without_elixir(project):
    assert project.waiting() == {}


@pytest.mark.parametrize(("job_type", "reason"), [("crash", "boom"), ("unawaited", ":lost")])
def test_a_crashing_task_fails_the_job_at_once_and_past_any_rescue(
    project, job_type, reason, tmp_path
):
    assert project.command
    started = time.monotonic()
    outcome = project.run(f"shop.{job_type}", {"path": str(tmp_path / "written")})
    assert outcome["outcome"] == "failed"
    assert reason in outcome["reason"]
    assert time.monotonic() - started < 30
    assert not (tmp_path / "written").exists()


def test_the_timeout_of_an_await_can_be_caught(project):
    assert project.run("shop.slow", {"ms": 0})["result"] == "ok"
    assert project.run("shop.slow", {"ms": 60_000})["result"] == ["late", None]


def test_each_task_has_a_dictionary_of_its_own(project):
    result = project.run("shop.state", {"tenant": 7})["result"]
    assert result == [[[0, 1], [0, 2], [0, 3]], 0, 7]


def test_a_task_that_a_loop_starts_sees_the_values_of_its_round(project):
    result = project.run("shop.loops", {"tenant": 7})["result"]
    assert result == [1, 2, [1, 0, 0], [2, 1, 0], [3, 3, 0], 1, 2, [1, 0], [2, 0]]


def test_decimal_timex_and_swoosh_need_no_port(project):
    outcome = project.run("shop.invoice", {"prices": ["4.99", 5, "0.01"], "at": 1706702400})
    assert outcome["result"] == ["3.33 by Mar 3", ["ann@example.com"], True]
