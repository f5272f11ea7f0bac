from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="unread_worker",
    severity=Severity.WARNING,
    summary="A module seems to be a worker, but has no `use Oban.Worker` in sight",
    explanation="""
        A dependency's macro makes it a worker, or it implements Oban's behaviour by hand.
        Dependencies are not read, so its options are not known and no handler is generated.
    """,
    advice="""
        Write `use Oban.Worker` with the options in the module and convert again, or leave its jobs
        on Oban.
    """,
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job), do: :ok
        end

        defmodule MyApp.Reminder do
          use Toolkit.Worker, queue: :default

          def perform(%Oban.Job{}), do: :ok
        end
    """,
    silent="""
        defmodule MyApp.Reminder do
          use Oban.Worker, queue: :default

          def perform(%Oban.Job{}), do: :ok
        end
    """,
)
