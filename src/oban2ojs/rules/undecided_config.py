from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="undecided_config",
    severity=Severity.WARNING,
    summary="A configuration file may or may not be loaded",
    explanation="""
        A build step may copy the file into place, only some releases name it, or its name is
        computed. Whatever it sets is treated as depending on a run-time test: its schedules are
        not registered, and a limit or a setting that it changes is unknown.
    """,
    advice="""
        Give the file's path under `[config_files]` in `oban2ojs.toml`, with `true` if production
        loads it and `false` if not.
    """,
    fires="""
        defmodule MyApp.Digest do
          use Oban.Worker

          def perform(_job), do: :ok
        end

        # config/runtime.cloud.exs
        import Config

        config :my_app, Oban, queues: [default: 50]
    """,
    silent="""
        defmodule MyApp.Digest do
          use Oban.Worker

          def perform(_job), do: :ok
        end

        # config/runtime.exs
        import Config

        config :my_app, Oban, queues: [default: 50]
    """,
)
