from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="pro_chain",
    severity=Severity.WARNING,
    summary="Pro's `chain` no longer orders the jobs",
    explanation="""
        Pro runs the jobs of a chain one at a time, in the order they were inserted. On OJS they
        run at once and in any order. An OJS chain is something else: a workflow whose steps are
        fixed when it is created.
    """,
    advice="""
        Take a lock on the chain's key in the handler. A queue of its own with a limit of 1 keeps
        the order only until a job is retried.
    """,
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Pro.Worker, chain: [by: :worker]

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
