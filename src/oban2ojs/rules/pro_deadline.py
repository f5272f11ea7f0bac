from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="pro_deadline",
    severity=Severity.WARNING,
    summary="Pro's `deadline` no longer cancels late jobs",
    explanation="""
        Pro cancels a job that has not run within its deadline. On OJS it runs however late it is.
    """,
    advice="""
        Put the time in the args, and cancel from the handler when it has passed.
    """,
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Pro.Worker, deadline: {1, :hour}

          def process(_job), do: :ok
        end
    """,
    silent="""
        defmodule MyApp.Invoice do
          use Oban.Pro.Worker

          def process(_job), do: :ok
        end
    """,
)
