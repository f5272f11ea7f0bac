from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="runtime_schedule",
    severity=Severity.WARNING,
    summary="Schedules are made while the application runs",
    explanation="""
        The crontab is computed, or Pro's DynamicCron is changed from code. Those schedules are not
        in the source, so the generated `cron` command does not register them.
    """,
    advice="""
        Register them with the OJS server where they are made, or give the crontab under `[values]`
        in `oban2ojs.toml`.
    """,
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job), do: :ok

          def every(expression), do: Oban.Pro.Plugins.DynamicCron.insert([{expression, __MODULE__}])
        end
    """,
    silent="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job), do: :ok
        end
    """,
)
