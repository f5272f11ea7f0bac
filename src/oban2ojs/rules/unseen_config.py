from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="unseen_config",
    severity=Severity.WARNING,
    summary="Configuration is loaded from outside the source",
    explanation="""
        A config provider, or a file that is not under `PATH`, may set anything. The settings that
        handlers read are therefore unknown. Queues, schedules and workers' options are converted
        as the source gives them, and are wrong if that configuration changes them.
    """,
    advice="""
        If it changes nothing that Oban or the workers read, give its name under `[config_files]`
        in `oban2ojs.toml` with `false`. Otherwise also copy what it sets into a file in `config/`,
        and list that one with `true`.
    """,
    fires="""
        defmodule MyApp.Digest do
          use Oban.Worker

          def perform(_job), do: :ok
        end

        # config/runtime.exs
        import Config

        Code.eval_file("/etc/my_app/overrides.exs")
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
