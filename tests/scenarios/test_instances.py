"""Jobs that Oban keeps apart, by instance, prefix or queue, stay apart on one server."""

import json
import re
import sys

import pytest

from tests.scenarios.applications import SERVERS
from tests.scenarios.double import Double, keeping
from tests.scenarios.harness import Stack, new_key, until
from tests.support.paths import CASES
from tests.support.projects import run

TENANTS = CASES / "tenant-prefixes"
MORE = {
    "lib/more.ex": """defmodule Depot.Lone do
  use Oban.Worker, queue: :idle, unique: [fields: [:worker], period: :infinity]
  def perform(_job), do: :ok
end

defmodule Depot.Say do
  use Oban.Worker, queue: :bills
  def perform(%Oban.Job{args: %{"key" => key}, conf: conf} = job) do
    IO.puts("#{key} #{inspect({conf.name, conf.prefix, job.queue, job.meta, job.attempt})}")
    if job.attempt == 1, do: {:snooze, 0}, else: :ok
  end
end

defmodule Depot.Drive do
  use Oban.Worker, queue: :bills, max_attempts: 1

  def perform(%Oban.Job{args: %{"lone" => key}}) do
    jobs =
      Enum.flat_map(1..2, fn n ->
        job = Depot.Lone.new(%{n: n})
        named = Enum.map([Depot.North, Depot.South, :east], &Oban.insert!(&1, job))
        named ++ [Oban.insert!(job, prefix: "west")]
      end)

    south = Oban.insert!(Depot.Lone.new(%{}), prefix: "south")
    IO.puts("#{key} #{inspect(Enum.map(jobs, &{&1.conflict?, &1.args[:n] || &1.args["n"]}))}")
    IO.puts("#{key} #{south.id == Enum.at(jobs, 1).id}")
  end

  def perform(%Oban.Job{args: %{"say" => key}}) do
    Oban.insert!(Depot.North, Depot.Say.new(%{key: key <> "n"}))
    Oban.insert_all(Depot.South, [Depot.Say.new(%{key: key <> "s"})])
  end
end
"""
}
UNIQUE = ("Depot.Bill", "Depot.Lone")


def lines(worker, key, count):
    until(lambda: len(re.findall(f"^{key}", worker.output, re.MULTILINE)) >= count)
    return re.findall(f"^{key}(.*)", worker.output, re.MULTILINE)


@pytest.mark.parametrize("server", SERVERS)
def test_tenant_prefixes(applications, language, server):
    with applications.on(server, language, TENANTS, MORE, unique=UNIQUE) as stack:
        with stack.serving() as worker:
            for _ in range(2):
                stack.reaches(stack.enqueue("depot.kick", {"id": 1})["id"])
            conflicts = lines(worker, "conflicts: ", 2)
            limits = re.findall(r"\bbills[\w-]*(?: \(|:)(\d+)", worker.output)
        assert conflicts == ["{:ok, [false, false]}", "{:ok, [true, true]}"]
        assert limits == ["2", "5"]
        prefixes = [
            stack.run("depot.where", {}, "--instance", f"Depot.{name}")["result"]
            for name in ("North", "South")
        ]
        assert prefixes == ["north", "south"]


@pytest.mark.parametrize("server", SERVERS)
def test_each_table_of_jobs_has_its_own_duplicates(applications, language, server):
    key = new_key()
    with applications.on(server, language, TENANTS, MORE, unique=UNIQUE) as stack:
        with stack.serving() as worker:
            stack.enqueue("depot.drive", {"lone": key})
            inserted, is_souths = lines(worker, f"{key} ", 2)
        assert inserted == f"[{', '.join(['false: 1'] * 4 + ['true: 1'] * 4)}]"
        assert is_souths == "true"


@pytest.mark.parametrize("server", SERVERS[::2])
def test_a_job_keeps_its_instance_through_a_snooze(applications, language, server):
    key = new_key()
    with applications.on(server, language, TENANTS, MORE) as stack:
        with stack.serving("--queue", "bills") as worker:
            stack.enqueue("depot.drive", {"say": key})
            seen = sorted(lines(worker, key, 4))
        assert seen == [
            f'{name[0]} {{Depot.{name.title()}, "{name}", "bills", %{{}}, {attempt}}}'
            for name in ("north", "south")
            for attempt in (1, 2)
        ]


@pytest.mark.toolchain
def test_each_instances_schedule_enqueues_its_own_job(applications, language):
    with applications.on("redis", language, TENANTS, MORE) as stack, stack.serving():
        stack.cli("cron")
        for entry in list(stack.double.crons.values()):
            stack.reaches(stack.double.push(keeping(entry["job_template"], "queue"))[0]["id"])
        ticks = [job["meta"] for job in stack.double.jobs.values() if "cron" in job.get("meta", ())]
    assert sorted(meta["oban2ojs"]["instance"] for meta in ticks) == ["Depot.North", "Depot.South"]


@pytest.mark.toolchain
def test_a_job_that_names_no_instance_runs_but_is_given_no_tenant(applications, language):
    with applications.on("redis", language, TENANTS, MORE) as stack, stack.serving() as worker:
        assert stack.reaches(stack.push("depot.bill", [{}], queue="bills"))["state"] == "completed"
        job_id = stack.push("depot.where", [{}], queue="bills")
        until(lambda: "conf.prefix, which is not known" in worker.output)
        assert stack.job(job_id)["state"] == "active"


@pytest.mark.toolchain
def test_an_instance_that_does_not_exist_is_refused(applications, language):
    stack = applications.offline(language, TENANTS, MORE)
    done = stack.cli("run", "depot.where", "{}", "--instance", "South", check=False)
    assert done.returncode == 2
    assert "there is no instance South, only Depot.North, Depot.South" in done.stderr


@pytest.mark.parametrize("server", SERVERS)
def test_unique_kinds(applications, language, server):
    with applications.on(server, language, CASES / "unique-kinds", unique=["Depot.A"]) as stack:
        with stack.serving() as worker:
            assert stack.reaches(stack.enqueue("depot.pairs", {})["id"])["state"] == "completed"
            pairs = dict(line.split(": ") for line in lines(worker, "pair ", 8))
        assert [name for name in pairs if pairs[name] == "true"] == ["intfloat", "nilkey"]


@pytest.mark.toolchain
def test_a_whole_float_is_compared_as_an_integer_and_arrives_as_a_float(program, language):
    args = {"key": new_key(), "amounts": [2.0, 2.5, {"rate": -0.0}]}
    with Double() as double:
        stack = Stack(program(language, False), double.url)
        first = stack.enqueue("app.once", args)
        again = stack.enqueue("app.once", args | {"amounts": [2, 2.5, {"rate": 0}]})
        with stack.serving():
            result = stack.reaches(first["id"])["result"]
    assert again == {"id": first["id"], "conflict": True}
    assert json.dumps(result["amounts"][:2]) == "[2.0, 2.5]"


FACADES = {
    "config/config.exs": """import Config
config :app, App.North, repo: App.Repo, prefix: "north", queues: [default: 1]
config :app, App.South, repo: App.Repo, prefix: System.get_env("PREFIX"), queues: [default: 1]
""",
    "lib/app.ex": """defmodule App.North do
  use Oban, otp_app: :app
end

defmodule App.South do
  use Oban, otp_app: :app
end

defmodule App.Send do
  use Oban.Worker
  def perform(_job), do: App.South.insert(new(%{}))
  def for_tenant(tenant), do: App.North.insert(new(%{}), prefix: tenant)
  def for_west, do: %{} |> new() |> App.North.insert(prefix: "west")
end

defmodule App.Where do
  use Oban.Worker
  def perform(job), do: {:ok, job.conf.prefix}
end

defmodule App.Within do
  use Oban.Worker
  def perform(job), do: {:ok, tenant(job.conf)}
  defp tenant(conf), do: conf.prefix
end
""",
}


@pytest.mark.toolchain
def test_a_facade_inserts_into_its_own_instance(applications, language):
    (job,) = applications.offline(language, files=FACADES).run("app.send", {})["enqueued"]
    assert job["meta"] == {"oban2ojs": {"instance": "App.South"}}


@pytest.mark.toolchain
def test_a_worker_that_reads_a_computed_prefix_is_not_ready(applications, language):
    waiting = applications.offline(language, files=FACADES).waiting()
    assert list(waiting) == ["app.where", "app.within"]
    assert all("conf.prefix" in missing for (missing,) in waiting.values())


@pytest.mark.toolchain
def test_a_producer_keeps_the_prefix_of_its_insert(applications):
    code = "from jobs.producers import *; app_send_for_tenant(prefix='east'); app_send_for_west()"
    with applications.on("redis", "python", files=FACADES) as stack:
        run(sys.executable, "-c", code, cwd=stack.program.folder, env={"OJS_URL": stack.url})
        prefixes = [job["meta"]["oban2ojs"]["prefix"] for job in stack.double.jobs.values()]
    assert prefixes == ["east", "west"]
