from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="custom_backoff",
    severity=Severity.WARNING,
    summary="A worker's `backoff/1` is not kept exactly",
    explanation="""
        An OJS server computes each wait from an exponential policy that is fixed when the job is
        enqueued. A `backoff/1` that depends on the attempt alone is fitted with the same total
        time, taking the middle of any random part. One that reads the error or the args, or that
        cannot be worked out from the source, is replaced by Oban's default.
    """,
    advice="""
        Accept the difference, make the waits constant or exponential, or give them as the worker's
        `backoff` in `oban2ojs.toml`. A handler that must choose its own wait can return a snooze.
    """,
    fires="""
        defmodule MyApp.Digest do
          use Oban.Worker, max_attempts: 8

          def backoff(%Oban.Job{attempt: attempt}), do: attempt * 100

          def perform(_job), do: :ok
        end
    """,
    silent="""
        defmodule MyApp.Digest do
          use Oban.Worker, max_attempts: 8

          def backoff(_job), do: 100

          def perform(_job), do: :ok
        end
    """,
)
