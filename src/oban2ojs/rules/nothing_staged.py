from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="nothing_staged",
    severity=Severity.WARNING,
    summary="Oban never runs scheduled jobs or retries",
    explanation="""
        Only the leader makes a job available when it is due. With `peer: false` or `plugins: false`
        no node leads, and `stager: false` or an infinite `stage_interval` stops it too. An OJS
        server does run such jobs, so failed jobs are now retried and delayed ones now run.
    """,
    advice="""
        If other nodes lead, with a configuration that is not here, nothing changes. Otherwise check
        that the retries and delayed jobs are wanted.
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
          peer: false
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
          queues: [default: 10]
    """,
)
