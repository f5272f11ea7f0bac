from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="unresolved_schedule",
    severity=Severity.WARNING,
    summary="Part of a cron entry is known only at run time",
    explanation="""
        The expression, time zone, worker, args or options of the entry, or the condition that
        puts it in the crontab, cannot be read from the source. Guessing could start a job that
        production never runs, so the entry is not registered.
    """,
    advice="""
        Give the value under `[env]` or `[values]` in `oban2ojs.toml`.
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
          plugins: [{Oban.Plugins.Cron, crontab: [{MyApp.Settings.schedule(), MyApp.Digest}]}]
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
          plugins: [{Oban.Plugins.Cron, crontab: [{"@daily", MyApp.Digest}]}]
    """,
)
