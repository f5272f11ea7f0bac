from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="invalid_workflow",
    severity=Severity.ERROR,
    summary="A workflow has a cycle, a repeated name or an unknown dependency",
    explanation="""
        No order of the steps satisfies the graph, so no producer is generated for it.
    """,
    advice="""
        Correct the names and `deps` of the steps.
    """,
    fires="""
        defmodule MyApp.Digest do
          use Oban.Worker

          def perform(_job), do: :ok
        end

        defmodule MyApp.Import do
          alias Oban.Pro.Workflow

          def start do
            Workflow.new()
            |> Workflow.add(:fetch, MyApp.Digest.new(%{}))
            |> Workflow.add(:load, MyApp.Digest.new(%{}), deps: [:download])
            |> Oban.insert_all()
          end
        end
    """,
    silent="""
        defmodule MyApp.Digest do
          use Oban.Worker

          def perform(_job), do: :ok
        end

        defmodule MyApp.Import do
          alias Oban.Pro.Workflow

          def start do
            Workflow.new()
            |> Workflow.add(:fetch, MyApp.Digest.new(%{}))
            |> Workflow.add(:load, MyApp.Digest.new(%{}), deps: [:fetch])
            |> Oban.insert_all()
          end
        end
    """,
)
