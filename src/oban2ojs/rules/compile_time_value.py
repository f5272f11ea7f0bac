from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="compile_time_value",
    severity=Severity.INFO,
    summary="An attribute set at compile time is now worked out as the job runs",
    explanation="""
        Elixir evaluates a module attribute once, on the machine that compiles the application. This
        one calls a function that the conversion cannot run, so the handler calls it each time the
        value is needed. The two agree as long as the function always gives the same answer.
    """,
    advice="If the answer can change, replace the call in the handler with a constant.",
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          @region System.get_env("REGION")

          def perform(_job), do: {:ok, @region}
        end
    """,
    silent="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          @region "eu"

          def perform(_job), do: {:ok, @region}
        end
    """,
)
