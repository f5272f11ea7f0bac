from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="job_field_lost",
    severity=Severity.WARNING,
    summary="An insert sets a column of the job's row",
    explanation="""
        `new/2` also accepts columns such as `state`, `attempt` and `inserted_at`. An OJS server
        sets those itself, so the job starts as any new job does.
    """,
    advice="""
        Carry the value in `meta` or in the args.
    """,
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job), do: :ok

          def enqueue(id), do: %{id: id} |> new(attempt: 3) |> Oban.insert()
        end
    """,
    silent="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job), do: :ok

          def enqueue(id), do: %{id: id} |> new(meta: %{attempt: 3}) |> Oban.insert()
        end
    """,
)
