from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="duplicate_worker",
    severity=Severity.WARNING,
    summary="Two definitions of a worker share one name",
    explanation="""
        The path holds two projects with the same module, or a compile-time test that cannot be
        decided chooses between two definitions. A job type has one handler, so only one of them
        is converted.
    """,
    advice="""
        Convert each project by itself, list the other file under `exclude` in `oban2ojs.toml`, or
        give the test's value there.
    """,
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job), do: :ok
        end

        # scripts/invoice.exs
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job), do: :error
        end
    """,
    silent="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job), do: :ok
        end
    """,
)
