from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="unknown_engine",
    severity=Severity.WARNING,
    summary="Oban's engine is chosen at run time",
    explanation="""
        Pro's Smart engine applies `unique` in `insert_all` and gives back the attempt of a snooze.
        The generated project behaves as the Basic engine does, so it keeps duplicates that Smart
        would drop from a bulk insert.
    """,
    advice="""
        Give the value that chooses the engine under `[env]` or `[values]` in `oban2ojs.toml`.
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
          engine: if(System.get_env("PRO"), do: Oban.Pro.Engines.Smart, else: Oban.Engines.Basic)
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
          engine: Oban.Pro.Engines.Smart
    """,
)
