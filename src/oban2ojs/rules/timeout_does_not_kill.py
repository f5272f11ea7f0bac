from oban2ojs.model.findings import Severity
from oban2ojs.model.rule import Rule

RULE = Rule(
    code="timeout_does_not_kill",
    severity=Severity.INFO,
    summary="A timeout does not interrupt a blocked port",
    explanation="""
        Oban kills the process of a job that runs too long. Python and Go cannot kill a thread or
        a goroutine, so the worker fails the job on time and stops it at its next port. A call
        that is under way goes on, and can overlap the retry.
    """,
    advice="""
        Give network calls in ports a timeout of their own. In Go, pass the port's context on.
    """,
    fires="""
        defmodule MyApp.Export do
          use Oban.Worker

          def timeout(_job), do: 30_000

          def perform(_job), do: :ok
        end
    """,
    silent="""
        defmodule MyApp.Export do
          use Oban.Worker

          def perform(_job), do: :ok
        end
    """,
)
