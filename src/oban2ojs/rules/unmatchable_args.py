from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="unmatchable_args",
    severity=Severity.WARNING,
    summary="Code looks in a job's args for what JSON cannot hold",
    explanation="""
        Args and meta are stored as JSON, so a job has string keys, and no atoms, tuples or structs,
        whatever it was inserted with. A clause that asks for one of those never runs under Oban,
        and a lookup by an atom key never finds anything. The translation keeps that behaviour: it
        leaves such a clause out, and does not turn its atoms into strings.
    """,
    advice="Use string keys and values if the code is meant to run. Otherwise delete it.",
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(%Oban.Job{args: %{id: id}}), do: {:ok, id}
        end
    """,
    silent="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(%Oban.Job{args: %{"id" => id}}), do: {:ok, id}
        end
    """,
)
