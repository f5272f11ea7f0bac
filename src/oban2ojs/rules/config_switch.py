from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="config_switch",
    severity=Severity.WARNING,
    summary="A run-time test switches queues or plugins on some nodes",
    explanation="""
        The generated project does not make the test. Wherever it is started, its worker serves
        every queue that any node runs, and `cron` registers the schedules of a node that has its
        plugins on. Of several pruning ages it takes the shortest.
    """,
    advice="""
        Start the worker only where the test let jobs run, with `--queue` for a part of the queues.
        If production has one answer, give it under `[env]` or `[values]` in `oban2ojs.toml`.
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
          queues: if(System.get_env("WEB_ONLY"), do: false, else: [default: 10])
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
