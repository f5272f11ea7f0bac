from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="testing_mode",
    severity=Severity.WARNING,
    summary="Oban is in testing mode outside the tests",
    explanation="""
        With `testing: :manual` no job runs. With `testing: :inline` each job runs at once in the
        process that inserts it, whatever its schedule, and the bridge never sees it. The generated
        worker serves no queue, and no schedule is registered.
    """,
    advice="""
        Convert the environment that runs jobs, with `--env`, or remove the option.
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
          testing: :inline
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
