"""A job that meets unported code as it runs waits, unless it has had an effect."""

import re

import pytest

from tests.scenarios.applications import SERVERS
from tests.scenarios.double import keeping
from tests.scenarios.harness import new_key, until
from tests.support.go_ports import answered

# Cancelling by one of Oban's integer ids is not ported, and only the run shows that.
APP = {
    "config/config.exs": """import Config
config :late, Oban, repo: Late.Repo, queues: [late: 20],
  plugins: [{Oban.Plugins.Cron, crontab: [
    {"0 0 1 1 *", Late.Tick, args: %{key: "odd", token: "s3cret"}},
    {"@reboot", Late.Tick, args: %{key: "start", token: "s3cret"}},
    {"0 0 2 1 *", Late.Tick, args: %{key: "plain"}},
    {"@reboot", Late.Tick, args: %{key: "started"}}
  ]}]
""",
    "lib/late.ex": """defmodule Late.Work do
  use Oban.Pro.Worker, queue: :late, max_attempts: 1

  def timeout(%Oban.Job{args: args}) do
    IO.puts("run #{args["key"]} #{args["first"]}")
    if args["first"] == "write_in_timeout", do: Late.Store.write(1)
    if args["first"] == "stop_in_timeout", do: Oban.cancel_job(args["id"])
    5000
  end

  def process(%Oban.Job{args: args}) do
    case args["first"] do
      "read" -> Late.Store.read(1)
      "stub" -> Late.Store.read(2)
      "write" -> Late.Store.write(1)
      "stop_in_write" -> Late.Store.write(2)
      "write_then_stub" -> {Late.Store.write(1), Late.Store.read(2)}
      "file" -> File.write(args["path"], "")
      "insert" -> Oban.insert(Late.Tick.new(%{key: "inserted"}))
      "cancel" -> Oban.cancel_job("01900000-0000-7000-8000-000000000000")
      _ -> nil
    end

    Oban.cancel_job(args["id"])
  end
end

defmodule Late.Unready do
  use Oban.Worker, queue: :late
  def perform(_job), do: Late.Store.unwritten()
end

defmodule Late.Tick do
  use Oban.Worker, queue: :late
  def perform(job), do: IO.puts("tick #{job.args["key"]}")
end

defmodule Late.Flow do
  use Oban.Pro.Worker, queue: :late, max_attempts: 1
  alias Oban.Pro.{Batch, Workflow}

  def process(%Oban.Job{args: %{"key" => key}}) do
    Workflow.new()
    |> Workflow.add(:a, Late.Work.new(%{key: key, first: "step", id: 7}))
    |> Workflow.add(:b, Late.Tick.new(%{key: "after-" <> key}), deps: [:a])
    |> Oban.insert_all()

    [new(%{})] |> Batch.new(callback_opts: [args: %{key: key, id: 7}]) |> Oban.insert_all()
  end

  def process(_job), do: :ok

  def batch_completed(%Oban.Job{args: args}) do
    IO.puts("run #{args["key"]} callback")
    Oban.cancel_job(args["id"])
  end
end
""",
}
WAITS = ("nothing", "read", "stub", "stop_in_timeout")
FAILS = (
    "write",
    "stop_in_write",
    "write_then_stub",
    "write_in_timeout",
    "file",
    "insert",
    "cancel",
)


def write_ports(project, language):
    """`read(2)` reaches a stub, and `write(2)` other unported code, where `status` cannot see."""
    if language == "python":
        path = project / "jobs/ports/late_store.py"
        text = path.read_text(encoding="utf-8")
        stub = r'@port\ndef {}\((\w+).*?raise NotPorted\("[^"]+"\)'
        bodies = {
            "read": '@port(read_only=True)\ndef read(n):\n    n == 2 and globals()["unwritten"]()',
            "write": "@port\ndef write(n):\n    n == 2 and oban.cancel_job(7)",
        }
        for name, body in bodies.items():
            text = re.sub(stub.format(name), body, text, count=1, flags=re.DOTALL)
        path.write_text(f"{text}\nfrom ..runtime import oban\n", encoding="utf-8")
        return
    (path,) = project.glob("internal/ports/*/ports.go")
    text = path.read_text(encoding="utf-8")
    text = re.sub(r'ex.Effect\(ctx, ".*\.read/1"\)', "ex.ReadOnly(ctx)", text)
    text = re.sub(r"(func (?:Read|Write)\(ctx context.Context, )\w+", r"\1n", text)
    text = answered(text, r".*\.read/1", "if n == 2 { hidden() }\nreturn nil")
    text = answered(text, r".*\.write/1", "return runtime.ObanCancelJob(ctx, ids[n])")
    text = text.replace('"context"', '"context"\n"jobs/internal/runtime"')
    text += "var hidden func()\nfunc init() { hidden = func() { Unwritten(context.TODO()) } }\n"
    path.write_text(f"{text}var ids = map[any]any{{1: ex.Map{{}}, 2: 7}}\n", encoding="utf-8")


@pytest.fixture(scope="module", params=SERVERS[::2])
def offered_twice(request, applications, language, tmp_path_factory):
    """Each job, and how often it ran, once those that wait have been offered again."""
    key = new_key()
    args = {"key": key, "id": 7, "path": str(tmp_path_factory.mktemp("unported") / "file")}
    with applications.on(request.param, language, files=APP, edit=write_ports) as stack:
        ids = {
            way: stack.enqueue("late.work", args | {"first": way})["id"] for way in WAITS + FAILS
        }
        stack.enqueue("late.flow", {"key": key})
        with stack.serving() as worker:

            def runs(way):
                return worker.output.count(f"run {key} {way}\n")

            until(lambda: all(runs(way) >= 2 for way in (*WAITS, "step", "callback")), 60)
            jobs = {way: (stack.job(job_id), runs(way)) for way, job_id in ids.items()}
            return jobs, worker.output.replace(key, "KEY")


@pytest.mark.parametrize("way", WAITS)
def test_without_an_effect_it_waits_and_spends_no_attempt(offered_twice, way):
    job, _ = offered_twice[0][way]
    assert job["state"] in ("active", "available")
    assert not job.get("errors")


@pytest.mark.parametrize("way", FAILS)
def test_after_an_effect_it_fails(offered_twice, way):
    job, runs = offered_twice[0][way]
    assert (job["state"], runs) == ("discarded", 1)
    assert job["errors"][0]["message"].startswith("not ported: ")


def test_a_step_and_a_batch_callback_wait_too(offered_twice):
    _, output = offered_twice
    assert output.count("run KEY step\n") >= 2
    assert output.count("run KEY callback\n") >= 2
    assert "tick after-KEY" not in output


@pytest.mark.toolchain
def test_a_schedule_that_cannot_be_prepared_holds_up_no_other(applications, language):
    """Two entries take a secret from the environment, and only the first `cron` is given it."""
    with applications.on("redis", language, files=APP, edit=write_ports) as stack:
        crons = stack.double.crons
        variables = re.findall(r"variable (\w+)", stack.cli("cron", check=False).stdout)
        stack.cli("cron", env=dict.fromkeys(variables, "s3cret"))
        entries = {entry["job_template"]["args"][0]["key"]: entry for entry in crons.values()}
        del crons[entries["plain"]["name"]]

        done = stack.cli("cron", check=False)
        results = sorted(line.split(": ")[1] for line in done.stdout.splitlines())
        assert results == ["registered", "runs when a worker starts", "skipped", "skipped"]
        assert done.returncode == 1
        templates = {entry["name"]: entry["job_template"] for entry in entries.values()}
        assert {name: entry["job_template"] for name, entry in crons.items()} == templates

        trigger, _ = stack.double.push(keeping(entries["odd"]["job_template"], "queue"))
        with stack.serving() as worker:
            until(lambda: "tick started" in worker.output and trigger["id"] in worker.output)
            assert "skipped: not ported" in worker.output
        assert (trigger["state"], trigger.get("errors")) == ("active", None)
