from oban2ojs.model.findings import Severity
from oban2ojs.model.rule import Rule

RULE = Rule(
    code="unique_approximated",
    severity=Severity.WARNING,
    summary="Uniqueness is weaker than in Oban",
    explanation="""
        OJS servers implement only part of uniqueness, and each a different part. Generated
        producers check every conflict by the rule that Oban used, and where a server cannot give
        the exact answer they enqueue the job. A job that Oban would have inserted is never
        dropped, but a duplicate can run.
    """,
    advice="""
        Make the job safe to repeat, or use the Redis server, which obeys `period` and `states`.
    """,
    fires="""
        defmodule MyApp.Digest do
          use Oban.Worker, unique: [period: 300]

          def perform(_job), do: :ok
        end
    """,
    silent="""
        defmodule MyApp.Digest do
          use Oban.Worker, unique: [period: :infinity]

          def perform(_job), do: :ok
        end
    """,
)
