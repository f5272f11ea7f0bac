from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="default_backoff_fitted",
    severity=Severity.INFO,
    summary="Oban's default backoff is approximated",
    explanation="""
        Oban waits 15 + 2^n seconds after attempt n, plus up to 10%. OJS has only plain
        exponential curves, so each job gets the one that spans the same total time and whose
        worst wait is least wrong. It has no jitter.
    """,
    advice="""
        Nothing, unless a job depends on one particular wait. A constant or purely exponential
        `backoff/1` is kept exactly.
    """,
    fires="""
        defmodule MyApp.Digest do
          use Oban.Worker, max_attempts: 5

          def perform(_job), do: :ok
        end
    """,
    silent="""
        defmodule MyApp.Digest do
          use Oban.Worker, max_attempts: 1

          def perform(_job), do: :ok
        end
    """,
)
