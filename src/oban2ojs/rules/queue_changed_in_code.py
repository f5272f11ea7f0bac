from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="queue_changed_in_code",
    severity=Severity.WARNING,
    summary="Code starts, pauses, resumes, scales or stops a queue",
    explanation="""
        The generated worker's queues are fixed when it starts, and these calls do not reach it. It
        serves a queue that any code starts, and has the state and the limit that the application
        gives a queue as it boots. A change that is made on demand, or under a run-time test, is
        not carried over.
    """,
    advice="""
        Check that the message describes production. `worker --queue NAME` serves a paused queue.
        In `oban2ojs.toml`, `[limits]` sets a limit, and `[env]` or `[values]` decides an `if`.
    """,
    fires="""
        defmodule MyApp.Digest do
          use Oban.Worker

          def perform(_job), do: :ok
        end

        defmodule MyApp.Search do
          def enable, do: Oban.start_queue(queue: :indexing, limit: 3)
        end
    """,
    silent="""
        defmodule MyApp.Digest do
          use Oban.Worker

          def perform(_job), do: :ok
        end
    """,
)
