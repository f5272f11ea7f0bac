"""A project that has no workflow runtime meets the jobs of one that has."""

import pytest

from tests.scenarios.applications import SERVERS
from tests.scenarios.harness import new_key, until

STEP = """defmodule App.Step do
  use Oban.Worker, queue: :QUEUE
  def perform(%Oban.Job{args: %{"key" => key}}), do: IO.puts("ran #{key}")
end
"""
STARTER = """defmodule App.Starter do
  use Oban.Pro.Worker, queue: :QUEUE
  def process(_job), do: [App.Step.new(%{})] |> Oban.Pro.Batch.new() |> Oban.insert_all()
end
"""


@pytest.mark.parametrize("server", SERVERS)
def test_a_workflows_jobs_wait_for_a_worker_that_can_carry_it_on(applications, server, language):
    queue = f"q{new_key()}"
    older = {"lib/step.ex": STEP.replace("QUEUE", queue)}
    newer = older | {"lib/starter.ex": STARTER.replace("QUEUE", queue)}
    with applications.on(server, language, files=older) as stack:

        def push(key, **attached):
            return stack.push("app.step", [{"key": key}, {"oban2ojs": attached}], queue=queue)

        with stack.serving() as worker:
            plain = push("plain")
            assert stack.reaches(plain)["state"] == "completed"
            # A workflow that was sent twice runs only if the job that its token names exists.
            step, trigger = push("step", send=plain), push("trigger", then={})
            held = [stack.reaches(job_id, "active") for job_id in (step, trigger)]
            assert stack.reaches(push("last"))["state"] == "completed"
            worker.stop()
            assert [line for line in worker.output.splitlines() if line.startswith("ran ")] == [
                "ran plain",
                "ran last",
            ]
        assert not any(stack.job(job["id"]).get("errors") for job in held)
        stack.request("DELETE", f"/v1/jobs/{trigger}")
        stack.program = applications.program(language, files=newer, sdk=server == "live")
        with stack.serving() as worker:
            assert stack.reaches(step)["state"] == "completed"
            until(lambda: "ran step" in worker.output)
