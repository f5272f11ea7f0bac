from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="pro_chunk",
    severity=Severity.ERROR,
    summary="A chunk worker expects a list of jobs",
    explanation="""
        Pro gathers jobs and passes them to `process/1` as a list. An OJS worker receives one job
        at a time, so the handler cannot be used as it is.
    """,
    advice="""
        Rewrite the handler for one job, or enqueue one job whose args hold the whole chunk.
    """,
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Pro.Workers.Chunk, size: 100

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
