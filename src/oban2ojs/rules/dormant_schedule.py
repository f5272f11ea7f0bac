from oban2ojs.model.findings import Severity
from oban2ojs.model.rule import Rule

RULE = Rule(
    code="dormant_schedule",
    severity=Severity.WARNING,
    summary="A schedule feeds a queue that Oban never starts",
    explanation="""
        Oban inserts a job at every tick, and none has ever run. The entry is not registered with
        OJS, so that moving does not wake a job that nobody expects.
    """,
    advice="""
        Delete the entry, or add the queue to the configuration and convert again.
    """,
    fires="""
        defmodule MyApp.Digest do
          use Oban.Worker, queue: :reports

          def perform(_job), do: :ok
        end

        # config/config.exs
        import Config

        config :my_app, Oban,
          repo: MyApp.Repo,
          queues: [default: 10],
          plugins: [{Oban.Plugins.Cron, crontab: [{"@daily", MyApp.Digest}]}]
    """,
    silent="""
        defmodule MyApp.Digest do
          use Oban.Worker, queue: :reports

          def perform(_job), do: :ok
        end

        # config/config.exs
        import Config

        config :my_app, Oban,
          repo: MyApp.Repo,
          queues: [reports: 1],
          plugins: [{Oban.Plugins.Cron, crontab: [{"@daily", MyApp.Digest}]}]
    """,
)
