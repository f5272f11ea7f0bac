from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="invalid_option",
    severity=Severity.ERROR,
    summary="Oban rejects the job's options or args",
    explanation="""
        Oban would fail to compile the worker, or would refuse to insert the job, as it does when
        the args hold a tuple or a struct with no JSON encoder. The generated code refuses it too,
        so that a job which never ran does not begin to. `scheduled_in` and periods in months are
        rejected if `mix.lock` has an Oban before 2.24.
    """,
    advice="""
        Correct the option or the args in the Elixir.
    """,
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job), do: :ok

          def enqueue(id), do: %{id: id} |> new(priority: 10) |> Oban.insert()
        end
    """,
    silent="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job), do: :ok

          def enqueue(id), do: %{id: id} |> new(priority: 9) |> Oban.insert()
        end
    """,
)
