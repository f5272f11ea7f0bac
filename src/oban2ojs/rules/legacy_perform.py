from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="legacy_perform",
    severity=Severity.WARNING,
    summary="The worker has the callback of Oban 1",
    explanation="""
        Up to version 1.2 Oban called `perform(args, job)`. From 2.0 it calls only `perform(job)`,
        so there every job of this worker fails. The generated handler calls it as Oban 1 did, and
        the options are read by the rules of Oban 2.
    """,
    advice="""
        If the application runs Oban 2, decide whether these jobs should begin to run before you
        move them.
    """,
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_args, _job), do: :ok
        end
    """,
    silent="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job), do: :ok
        end
    """,
)
