from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="queue_option_lost",
    severity=Severity.WARNING,
    summary="A queue has a global limit, a rate limit or another option that OJS lacks",
    explanation="""
        The generated worker keeps a queue's limit for each process, and its paused state. Oban
        Pro's global limits, rate limits and partitions have no counterpart, so jobs can start
        faster than they did.
    """,
    advice="""
        For a global limit, run as many worker processes as keep the total within it. Put a rate
        limit in the port that calls the limited service.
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
          queues: [default: [local_limit: 5, rate_limit: [allowed: 10, period: 60]]]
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
          queues: [default: [limit: 5]]
    """,
)
