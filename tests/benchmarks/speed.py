"""How long the tool takes: `python -m tests.benchmarks.speed APP [ROUNDS]`.

Times `lint` and `convert` on APP against one ast-grep search, interleaved, and then on made-up
applications of growing size. Needs the `bench` extra.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.projects import write_app

BIN = Path(sys.executable).parent
WORKER = """
defmodule Big.Worker{n} do
  use Oban.Worker, queue: :queue_{queue}, max_attempts: {attempts}, unique: [period: 60]
  require Logger

  def enqueue(id), do: %{{id: id}} |> new(schedule_in: {n}) |> Oban.insert()

  def perform(%Oban.Job{{args: %{{"id" => id}}}}) do
    case Big.Context{queue}.fetch_{n}(id) do
      {{:ok, rows}} -> {{:ok, rows |> Enum.map(& &1.total) |> Enum.sum()}}
      {{:error, reason}} -> Logger.error("worker {n}: #{{inspect(reason)}}")
    end
  end
end
"""


def measure(*command):
    """Wall seconds, and peak megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) in (0, 1), command
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def tool_runs(app):
    yield "lint", measure(BIN / "oban2ojs", "lint", app)
    for target in ("python", "go"):
        with tempfile.TemporaryDirectory() as out:
            command = (BIN / "oban2ojs", "convert", app, "--target", target, "--out", out)
            yield f"convert {target}", measure(*command)


def with_ast_grep(app):
    search = ("run", "--lang", "elixir", "--pattern", "Oban.insert($$$)")
    yield "ast-grep", measure(BIN / "ast-grep", *search, app)
    yield from tool_runs(app)


def medians(runs, app, rounds):
    samples = {}
    for _ in range(rounds):
        for name, sample in runs(app):
            samples.setdefault(name, []).append(sample)
    return {name: list(map(statistics.median, zip(*s, strict=True))) for name, s in samples.items()}


def made_up_app(root, workers):
    files = {
        f"lib/worker_{n}.ex": WORKER.format(n=n, queue=n % 50, attempts=n % 20 + 1)
        for n in range(workers)
    }
    queues = ", ".join(f"queue_{n}: 5" for n in range(50))
    files["config/config.exs"] = f"import Config\nconfig :big, Oban, queues: [{queues}]\n"
    return write_app(root, files)


def main(app, rounds="9"):
    results = medians(with_ast_grep, app, int(rounds))
    for name, (seconds, _) in results.items():
        print(f"{name:15} {seconds:5.2f} s  {seconds / results['ast-grep'][0]:.2f} x ast-grep")
    for workers in (100, 1000, 5000):
        with tempfile.TemporaryDirectory() as root:
            results = medians(tool_runs, made_up_app(root, workers), 3 if workers < 5000 else 1)
        for name, (seconds, megabytes) in results.items():
            print(f"{workers:5} workers  {name:15} {seconds:6.2f} s  {megabytes:4.0f} MB")


if __name__ == "__main__":
    main(*sys.argv[1:])
