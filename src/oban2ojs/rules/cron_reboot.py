from oban2ojs.model.findings import Severity
from oban2ojs.model.rule import Rule

RULE = Rule(
    code="cron_reboot",
    severity=Severity.WARNING,
    summary="`@reboot` runs when a worker process starts",
    explanation="""
        Oban runs the entry once, when a node becomes leader. OJS has no such schedule, so the
        generated `worker` command enqueues the job as it starts. With several worker processes it
        can run more than once for a deploy.
    """,
    advice="""
        Check that the job is safe to repeat, or run it from your deploy script with the generated
        `enqueue` command.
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
          plugins: [{Oban.Plugins.Cron, crontab: [{"@reboot", MyApp.Digest}]}]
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
