from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="dormant_schedule",
    severity=Severity.WARNING,
    summary="A schedule has never run a job on Oban",
    explanation="""
        Its queue is never started, or no node can lead (`peer: false`) and only the leader runs
        cron. The entry is not registered with OJS, so that moving does not wake a job that nobody
        expects.
    """,
    advice="""
        Delete the entry, or give the configuration the queue or a peer and convert again.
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
