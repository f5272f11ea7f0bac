from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="name_collision",
    severity=Severity.ERROR,
    summary="Two workers or two queues map to the same OJS name",
    explanation="""
        OJS allows fewer characters in a job type or a queue name than Oban does, so two names can
        become one. Until you choose names, a suffix keeps them apart.
    """,
    advice="""
        Name one of them under `[types]` or `[queues]` in `oban2ojs.toml`, before any job is
        enqueued.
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
          queues: [default: 10, order_mail: 5, "order-mail": 1]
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
          queues: [default: 10, order_mail: 5]
    """,
)
