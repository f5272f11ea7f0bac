from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="setting_needs_value",
    severity=Severity.WARNING,
    summary="A setting was not copied from the configuration",
    explanation="""
        Text from the configuration is copied into the project only where it is plainly harmless,
        and a value that only the running application knows cannot be copied at all. A job type that
        reads such a setting is not ready until it has a value, unless the application answers
        calls. A producer or a schedule that puts it in a job refuses to send that job.
    """,
    advice="""
        Set the environment variable that the finding names, or fill in settings.json. If the text
        is no secret, list the variable under `public_settings` in oban2ojs.toml.
    """,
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
