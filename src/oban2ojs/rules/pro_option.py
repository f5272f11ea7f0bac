from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="pro_option",
    severity=Severity.WARNING,
    summary="A Pro option has no counterpart",
    explanation="""
        The option or function changes how Pro runs the job or the workflow, and the generated code
        does without it.
    """,
    advice="""
        Check what it does in Pro's documentation, and do that in the handler if it matters.
    """,
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Pro.Worker, aliases: [MyApp.OldInvoice]

          def process(_job), do: :ok
        end
    """,
    silent="""
        defmodule MyApp.Invoice do
          use Oban.Pro.Worker, recorded: true

          def process(_job), do: :ok
        end
    """,
)
