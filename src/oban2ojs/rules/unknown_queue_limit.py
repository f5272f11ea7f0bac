from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="unknown_queue_limit",
    severity=Severity.WARNING,
    summary="A queue's limit is not known",
    explanation="""
        The limit, the paused state or the list of queues is computed when the application starts.
        The generated worker runs such a queue one job at a time, which can never exceed the real
        limit, and leaves it paused if it may have been.
    """,
    advice="""
        Give the value under `[env]` or `[values]` in `oban2ojs.toml`, or the limit under
        `[limits]`.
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
          queues: [default: MyApp.Settings.concurrency()]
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
