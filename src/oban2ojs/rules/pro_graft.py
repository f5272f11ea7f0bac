from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="pro_graft",
    severity=Severity.WARNING,
    summary="A workflow grows while it runs",
    explanation="""
        A graft adds steps once the workflow has started, and later steps wait for them. An OJS
        workflow is fixed when it is created.
    """,
    advice="""
        End the workflow at the graft, and start a second one from that step with the rest.
    """,
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Pro.Worker

          def process(_job), do: :ok

          def start(id) do
            Oban.Pro.Workflow.new()
            |> Oban.Pro.Workflow.add_graft(:bill, &MyApp.Billing.plan(&1, id))
            |> Oban.insert_all()
          end
        end
    """,
    silent="""
        defmodule MyApp.Invoice do
          use Oban.Pro.Worker

          def process(_job), do: :ok

          def start(id) do
            Oban.Pro.Workflow.new()
            |> Oban.Pro.Workflow.add(:bill, new(%{id: id}))
            |> Oban.insert_all()
          end
        end
    """,
)
