from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="missing_perform",
    severity=Severity.WARNING,
    summary="The worker's callback was not found",
    explanation="""
        The module has no `perform/1`, or `process/1` for a Pro worker. Either a dependency's macro
        defines it, or each job of this worker fails. The generated handler fails as not ported.
    """,
    advice="""
        Write the handler by hand, or remove the worker.
    """,
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def run(_job), do: :ok
        end
    """,
    silent="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job), do: :ok
        end
    """,
)
