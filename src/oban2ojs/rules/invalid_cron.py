from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="invalid_cron",
    severity=Severity.ERROR,
    summary="Oban rejects a cron expression",
    explanation="""
        Current Oban refuses to start with this crontab. Versions before 2.17 accepted backward
        ranges and read `22-2` as 2 through 22, and versions before 2.22.1 accepted dates that
        never occur. The entry is not registered.
    """,
    advice="""
        Correct the expression. Weekdays run from 0 to 6, and names are three capital letters.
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
          plugins: [{Oban.Plugins.Cron, crontab: [{"0 0 * * 7", MyApp.Digest}]}]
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
          plugins: [{Oban.Plugins.Cron, crontab: [{"0 0 * * 0", MyApp.Digest}]}]
    """,
)
