from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="pro_relay",
    severity=Severity.WARNING,
    summary="Pro's Relay waits for a job's result",
    explanation="""
        Relay inserts a job and hands its result back to the calling process. No producer is
        generated for it.
    """,
    advice="""
        Enqueue the job and poll the OJS server for its result, or call the code directly.
    """,
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Pro.Worker

          def process(_job), do: :ok

          def run(id), do: %{id: id} |> new() |> Oban.Pro.Relay.async()
        end
    """,
    silent="""
        defmodule MyApp.Invoice do
          use Oban.Pro.Worker

          def process(_job), do: :ok
        end
    """,
)
