from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="cron_day_guard",
    severity=Severity.INFO,
    summary="A schedule restricts both the day of the month and the weekday",
    explanation="""
        Oban fires when both fields match, and OJS servers when either does. The entry is
        registered with the day of the month alone, and the worker drops the ticks that fall on
        other weekdays, so the job runs on the same days as before.
    """,
    advice="""
        Nothing, unless other programs read the registered schedule.
    """,
    fires="""
        defmodule MyApp.Digest do
          use Oban.Worker

          def perform(_job), do: :ok
        end

        # config/config.exs
        import Config

        config :my_app, Oban,
          repo: MyApp.Repo,
          queues: [default: 10],
          plugins: [{Oban.Plugins.Cron, crontab: [{"0 9 1-7 * MON", MyApp.Digest}]}]
    """,
    silent="""
        defmodule MyApp.Digest do
          use Oban.Worker

          def perform(_job), do: :ok
        end

        # config/config.exs
        import Config

        config :my_app, Oban,
          repo: MyApp.Repo,
          queues: [default: 10],
          plugins: [{Oban.Plugins.Cron, crontab: [{"0 9 * * MON", MyApp.Digest}]}]
    """,
)
