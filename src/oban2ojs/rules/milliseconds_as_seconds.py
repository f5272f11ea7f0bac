from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="milliseconds_as_seconds",
    severity=Severity.WARNING,
    summary="Milliseconds are given where Oban expects seconds",
    explanation="""
        `:timer.minutes(5)` is 300,000. `schedule_in` and the `period` of `unique` count seconds,
        so Oban waits three and a half days, not five minutes. The generated code waits as long as
        Oban does.
    """,
    advice="""
        Write `{5, :minutes}`, or a number of seconds.
    """,
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job), do: :ok

          def enqueue(id), do: %{id: id} |> new(schedule_in: :timer.minutes(5)) |> Oban.insert()
        end
    """,
    silent="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job), do: :ok

          def enqueue(id), do: %{id: id} |> new(schedule_in: {5, :minutes}) |> Oban.insert()
        end
    """,
)
