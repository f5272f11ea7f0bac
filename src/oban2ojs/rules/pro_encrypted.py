from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="pro_encrypted",
    severity=Severity.ERROR,
    summary="The worker's args are encrypted at rest",
    explanation="""
        Pro encrypts these args in the database, and an OJS server would store them in clear. The
        generated code therefore refuses to enqueue this job.
    """,
    advice="""
        Put an id in the args and keep the secret in your own database, or encrypt the values
        yourself before enqueueing. Then remove `encrypted`.
    """,
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Pro.Worker, encrypted: [key: {MyApp.Vault, :key, []}]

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
