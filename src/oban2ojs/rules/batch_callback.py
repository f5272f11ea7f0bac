from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="batch_callback",
    severity=Severity.WARNING,
    summary="A batch callback runs at another time, or never",
    explanation="""
        An OJS batch has three callbacks, all of which run when its last job has ended. Pro's
        `completed` becomes `on_success`, `exhausted` becomes `on_complete`, and `discarded`
        becomes `on_failure`. The others are translated, but nothing calls them.
    """,
    advice="""
        Move what must happen at the first failure into the job's own handler.
    """,
    fires="""
        defmodule MyApp.Label do
          use Oban.Pro.Worker

          def print(ids) do
            ids |> Enum.map(&new(%{id: &1})) |> Oban.Pro.Batch.new() |> Oban.insert_all()
          end

          def process(_job), do: :ok
          def batch_retryable(_job), do: :ok
        end
    """,
    silent="""
        defmodule MyApp.Label do
          use Oban.Pro.Worker

          def print(ids) do
            ids |> Enum.map(&new(%{id: &1})) |> Oban.Pro.Batch.new() |> Oban.insert_all()
          end

          def process(_job), do: :ok
          def batch_exhausted(_job), do: :ok
        end
    """,
)
