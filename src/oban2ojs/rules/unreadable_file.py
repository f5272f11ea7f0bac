from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="unreadable_file",
    severity=Severity.ERROR,
    summary="A file that may hold Oban code cannot be read",
    explanation="""
        The file does not parse, is not UTF-8, cannot be opened, or is past the limit on size or
        nesting. Any worker, insert or configuration in it is missing from the output. The other
        files are still converted, but a project made while it could be read stays as it is.
    """,
    advice="""
        Fix the file, or list it under `exclude` in `oban2ojs.toml` if it holds no Oban code.
    """,
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job), do: {:ok
        end
    """,
    silent="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job), do: :ok
        end
    """,
)
