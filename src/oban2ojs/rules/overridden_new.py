from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="overridden_new",
    severity=Severity.WARNING,
    summary="The worker's own `new/2` changes its jobs",
    explanation="""
        Options that an overriding `new/2` always sets are part of the worker's policy, and each
        insert's producer has what the override does to that insert. What it does to the args, or
        to options depending on them, is not part of the generated enqueue function.
    """,
    advice="""
        Make the same change where the ported code calls the enqueue function.
    """,
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def new(args, opts), do: super(Map.put(args, :version, 2), opts)

          def perform(_job), do: :ok
        end
    """,
    silent="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def new(args, opts), do: super(args, Keyword.put_new(opts, :priority, 1))

          def perform(_job), do: :ok
        end
    """,
)
