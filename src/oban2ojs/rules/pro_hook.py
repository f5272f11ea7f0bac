from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="pro_hook",
    severity=Severity.WARNING,
    summary="Pro's worker hooks are not called",
    explanation="""
        Pro calls hooks before and after a job, and when one is cancelled or discarded. The
        generated worker calls only the handler.
    """,
    advice="""
        Call the hook's code from the handler. To react to discarded jobs, watch the server's dead
        letter queue.
    """,
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Pro.Worker

          def process(_job), do: :ok

          def after_process(_state, _job, _result), do: :ok
        end
    """,
    silent="""
        defmodule MyApp.Invoice do
          use Oban.Pro.Worker

          def process(_job), do: :ok
        end
    """,
)
