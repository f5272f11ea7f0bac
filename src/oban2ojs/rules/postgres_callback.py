from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="postgres_callback",
    severity=Severity.INFO,
    summary="The PostgreSQL server can lose a callback",
    explanation="""
        When two jobs of one OJS batch are acknowledged at the same moment, the PostgreSQL server
        can miss that the batch has ended, and the callback or next stage never starts. Generated
        workers prevent this by acknowledging one at a time, under a lock. Any other program that
        ends these jobs does not take the lock.
    """,
    advice="""
        Let only the generated workers run these jobs, or use the Redis server.
    """,
    fires="""
        defmodule MyApp.Label do
          use Oban.Pro.Worker

          def print(ids) do
            ids |> Enum.map(&new(%{id: &1})) |> Oban.Pro.Batch.new() |> Oban.insert_all()
          end

          def process(_job), do: :ok
          def batch_completed(_job), do: :ok
        end
    """,
    silent="""
        defmodule MyApp.Label do
          use Oban.Pro.Worker

          def print(ids) do
            ids |> Enum.map(&new(%{id: &1})) |> Oban.Pro.Batch.new() |> Oban.insert_all()
          end

          def process(_job), do: :ok
        end
    """,
)
