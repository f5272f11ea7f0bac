from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="replace_emulated",
    severity=Severity.WARNING,
    summary="`replace` is not one step on OJS",
    explanation="""
        Oban updates the existing job in place. No OJS server does that reliably, so the producer
        cancels the job and enqueues another with the replaced fields. If the old job starts in
        between, both run.
    """,
    advice="""
        Make the job safe to repeat, and do not keep its id.
    """,
    fires="""
        defmodule MyApp.Digest do
          use Oban.Worker, unique: true, replace: [scheduled: [:scheduled_at]]

          def perform(_job), do: :ok
        end
    """,
    silent="""
        defmodule MyApp.Digest do
          use Oban.Worker, unique: true

          def perform(_job), do: :ok
        end
    """,
)
