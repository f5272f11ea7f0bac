from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="computed_queue",
    severity=Severity.WARNING,
    summary="Code starts queues whose names are computed",
    explanation="""
        The generated worker serves only queues that it can name. A job for any other is stored on
        the OJS server and never runs.
    """,
    advice="""
        List each such queue under `[limits]` in `oban2ojs.toml`, or serve it with `worker --queue
        NAME`. If the names are not known in advance, leave those workers on Oban.
    """,
    fires="""
        defmodule MyApp.Digest do
          use Oban.Worker

          def perform(_job), do: :ok
        end

        defmodule MyApp.Accounts do
          def open(id), do: Oban.start_queue(queue: "account_#{id}", limit: 1)
        end
    """,
    silent="""
        defmodule MyApp.Digest do
          use Oban.Worker

          def perform(_job), do: :ok
        end

        defmodule MyApp.Accounts do
          def open(_id), do: Oban.start_queue(queue: :accounts, limit: 1)
        end
    """,
)
