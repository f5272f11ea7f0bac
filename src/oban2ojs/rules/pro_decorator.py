from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="pro_decorator",
    severity=Severity.WARNING,
    summary="A function is made a job by `@job`",
    explanation="""
        Pro's decorator generates `insert_*`, `new_*` and `relay_*` functions and stores the
        arguments as Elixir terms. There is no worker module, so no handler or producer is
        generated.
    """,
    advice="""
        Move the function into a worker that takes JSON args, and convert again.
    """,
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Pro.Worker

          def process(_job), do: :ok
        end

        defmodule MyApp.Billing do
          use Oban.Pro.Decorator

          @job queue: :default
          def charge(id), do: {:ok, id}
        end
    """,
    silent="""
        defmodule MyApp.Invoice do
          use Oban.Pro.Worker

          def process(_job), do: :ok
        end
    """,
)
