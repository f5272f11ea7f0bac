from oban2ojs.model.findings import Severity
from oban2ojs.model.rule import Rule

RULE = Rule(
    code="setting_needs_value",
    severity=Severity.WARNING,
    summary="A handler reads a setting that was not copied",
    explanation="""
        What a worker reads with `Application.get_env` is copied to the project's settings.json,
        apart from values that look secret and values that only the running application knows. A job
        that reads one of those ends as `not_ported` until it has a value.
    """,
    advice="Set the environment variable that the finding names, or fill in settings.json.",
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job), do: MyApp.Billing.send(Application.get_env(:my_app, :api_key))
        end

        # config/config.exs
        import Config
        config :my_app, api_key: "example"
    """,
    silent="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job), do: MyApp.Billing.send(Application.get_env(:my_app, :currency))
        end

        # config/config.exs
        import Config
        config :my_app, currency: "EUR"
    """,
)
