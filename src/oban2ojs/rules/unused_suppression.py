from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="unused_suppression",
    severity=Severity.WARNING,
    summary="A suppression hides nothing",
    explanation="""
        A comment or an entry of `oban2ojs.toml` matches no finding. Either its finding was fixed
        or it is misspelt, and it could hide a new finding later.
    """,
    advice="Remove it, or correct its code or its place.",
    fires="""
        defmodule MyApp.Invoice do
          # oban2ojs:ignore no_max_attempts
          use Oban.Worker, max_attempts: 5

          def perform(_job), do: :ok
        end
    """,
    silent="""
        defmodule MyApp.Invoice do
          # oban2ojs:ignore no_max_attempts
          use Oban.Worker

          def perform(_job), do: :ok
        end
    """,
)
