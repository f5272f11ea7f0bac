"""Drains many jobs on a real server, with the real SDKs.

    OJS_URL=... python -m tests.scenarios.benchmark [--jobs N] [--restart COMMAND]

First the generated worker and a bare SDK worker take turns at the same load. Then the generated
worker is killed part-way and the server restarted, and no job may be lost. Use a server that
nothing else does.

A job's last attempt costs the generated worker a start note, which `--max-attempts 1` shows.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.scenarios.banks import SHORTEST_LEASE
from tests.scenarios.harness import HERE, Stack, build, new_key, until
from tests.support.projects import run, write_app

LIMIT = 10
SLOWEST = 1.25
APP = {
    "config/config.exs": f"import Config\nconfig :bench, Oban, queues: [bench: {LIMIT}]\n",
    "lib/job.ex": """defmodule Bench.Job do
  use Oban.Worker, queue: :bench
  def perform(%Oban.Job{args: %{"n" => n}}), do: IO.puts("<#{n}>")
end
""",
}


def fill(stack, count, max_attempts=20):
    ids, retry = [], {"max_attempts": max_attempts, "initial_interval": "PT1S"}
    for first in range(0, count, 1000):
        jobs = [
            {
                "type": "bench.job",
                "args": [{"n": n, "key": new_key()}],
                "options": {"queue": "bench", "retry": retry},
            }
            for n in range(first, min(first + 1000, count))
        ]
        ids += [
            job["id"] for job in stack.request("POST", "/v1/jobs/batch", {"jobs": jobs})["jobs"]
        ]
    return ids


def bare_command(language, folder):
    if language == "python":
        return [sys.executable, HERE / "bare/worker.py", LIMIT]
    (folder / "cmd/bare").mkdir()
    shutil.copy(HERE / "bare/worker.go", folder / "cmd/bare")
    run("go", "build", "-o", folder / "bare.bin", "./cmd/bare", cwd=folder)
    return [folder / "bare.bin", LIMIT]


def drain(stack, command, count, max_attempts):
    """Seconds from the first job's run to the last's."""
    ids = fill(stack, count, max_attempts)
    env = {**os.environ, "PYTHONUNBUFFERED": "1"}
    with subprocess.Popen(
        list(map(str, command)), cwd=stack.program.folder, env=env, stdout=subprocess.PIPE
    ) as process:
        try:
            seen = process.stdout.read1().count(b">")
            began = time.monotonic()
            while seen < count and (printed := process.stdout.read1()):
                seen += printed.count(b">")
            seconds = time.monotonic() - began
            for job_id in ids[-5 * LIMIT :]:
                stack.reaches(job_id)
        finally:
            process.kill()
    return seconds


def survive(stack, count, restart):
    """Returns how many jobs were lost, and how many runs were repeats."""
    ids = fill(stack, count)
    with stack.serving(env=SHORTEST_LEASE) as killed:
        until(lambda: killed.output.count(">") > count / 3, 600)
        killed.process.kill()
        output = killed.output
    with stack.serving() as worker:
        until(lambda: worker.output.count(">") > count / 3, 600)
        if restart:
            subprocess.run(restart, shell=True, check=True)
        states = [stack.reaches(job_id, seconds=600)["state"] for job_id in ids]
        output += worker.output
    runs = [
        int(line[1:].partition(">")[0])
        for line in output.replace("<", "\n<").split("\n")
        if line[:1] == "<"
    ]
    lost = {n for n, state in enumerate(states) if state != "completed"} | (
        set(range(count)) - set(runs)
    )
    return len(lost), len(runs) - len(set(runs))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=3, help="the median is reported")
    parser.add_argument("--max-attempts", type=int, default=20, help="of each job that is timed")
    parser.add_argument("--restart", help="a shell command that restarts the OJS server")
    parser.add_argument("--language", action="append", choices=("python", "go"))
    options = parser.parse_args()
    passed = True
    with tempfile.TemporaryDirectory() as scratch:
        app = write_app(Path(scratch, "app"), APP)
        for language in options.language or ("python", "go"):
            folder = Path(scratch, language)
            stack = Stack(build(app, language, folder, sdk=True), os.environ["OJS_URL"])
            commands = ([*stack.program.command, "worker"], bare_command(language, folder))
            rounds = [
                [drain(stack, c, options.jobs, options.max_attempts) for c in commands]
                for _ in range(options.rounds)
            ]
            print("rounds, ours/bare:", *(f"{a:.1f}/{b:.1f}" for a, b in rounds), flush=True)
            ours, bare = map(statistics.median, zip(*rounds, strict=True))
            lost, repeats = survive(stack, options.jobs, options.restart)
            print(
                f"{language} on {stack.backend}: {options.jobs} jobs in {ours:.1f} s, "
                f"bare SDK {bare:.1f} s, ratio {ours / bare:.2f}; {lost} lost, {repeats} repeated",
                flush=True,
            )
            passed &= not lost and ours <= SLOWEST * bare
    return not passed


if __name__ == "__main__":
    sys.exit(main())
