from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="unused_setting",
    severity=Severity.WARNING,
    summary="A setting of `oban2ojs.toml` names nothing",
    explanation="""
        The worker, insert, queue or expression that it names is not in the application, so the
        setting has no effect. It may be misspelt, or the code may have changed.
    """,
    advice="""
        Correct the name, or remove the setting.
    """,
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job), do: :ok
        end

        # oban2ojs.toml
        [types]
        "MyApp.Invoices" = "invoice.send"
    """,
    silent="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job), do: :ok
        end

        # oban2ojs.toml
        [types]
        "MyApp.Invoice" = "invoice.send"
    """,
)
