from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="cron_on_every_node",
    severity=Severity.WARNING,
    summary="Every node leads, so each runs the crontab",
    explanation="""
        `Oban.Peers.Isolated` makes each node its own leader. With three nodes, Oban inserts three
        jobs at every tick unless they are unique. An OJS server fires each tick once.
    """,
    advice="""
        Nothing changes for one node. If a job must run on each, schedule it on the nodes
        themselves.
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
          peer: Oban.Peers.Isolated,
          plugins: [{Oban.Plugins.Cron, crontab: [{"@daily", MyApp.Digest}]}]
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
