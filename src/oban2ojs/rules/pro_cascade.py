from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="pro_cascade",
    severity=Severity.WARNING,
    summary="A workflow step is a function",
    explanation="""
        A cascade runs a captured function with the results of earlier steps. OJS steps are jobs
        with fixed args, so the step is not converted.
    """,
    advice="""
        Make the function a worker, and pass what it needs through your own database.
    """,
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Pro.Worker

          def process(_job), do: :ok

          def start(id) do
            Oban.Pro.Workflow.new()
            |> Oban.Pro.Workflow.add_cascade(:bill, {[id], &MyApp.Billing.charge/2})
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
