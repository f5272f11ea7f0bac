from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="invalid_config",
    severity=Severity.ERROR,
    summary="The configuration needs a newer Oban than `mix.lock` has",
    explanation="""
        Oban 2.24 added top-level services such as `cron:` and `pruner:`, their shorter module
        names, tuples for `queues:` and `repo:`, periods with units, and a time zone for one cron
        entry. An earlier Oban refuses to start with them. They are converted as 2.24 reads them.
    """,
    advice="""
        Upgrade Oban, or use the older spelling.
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
          pruner: [max_age: 600]

        # mix.lock
        %{"oban": {:hex, :oban, "2.23.1", "", [:mix], [], "hexpm", ""}}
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
          pruner: [max_age: 600]

        # mix.lock
        %{"oban": {:hex, :oban, "2.24.0", "", [:mix], [], "hexpm", ""}}
    """,
)
