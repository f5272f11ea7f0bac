from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="unresolved_option",
    severity=Severity.ERROR,
    summary="A worker's option is known only at run time",
    explanation="""
        The value comes from the system's environment, or from code that cannot be evaluated
        without running it. It is never replaced by a default, so the generated enqueue function
        refuses to run.
    """,
    advice="""
        Give the value under `[workers]`, `[env]` or `[values]` in `oban2ojs.toml`.
    """,
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Worker, queue: System.get_env("INVOICE_QUEUE")

          def perform(_job), do: :ok
        end
    """,
    silent="""
        defmodule MyApp.Invoice do
          @queue :default
          use Oban.Worker, queue: @queue

          def perform(_job), do: :ok
        end
    """,
)
