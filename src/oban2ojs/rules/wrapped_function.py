from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="wrapped_function",
    severity=Severity.WARNING,
    summary="A decorator or a macro that is not read can wrap a worker's functions",
    explanation="""
        A decorator, a compile-time hook or a dependency's `use` can put code around `perform/1`
        and the functions that it calls, such as a check that cancels the job. That code is not
        in the handler. Each function that it can touch starts with a hole, so the job type runs
        whole in Elixir, or is not ready if the application answers no calls.
    """,
    advice="""
        Write what the wrapper does in the handler, and delete its `NotPorted` lines. If it changes
        nothing that matters, list it under `harmless_macros` in `oban2ojs.toml`.
    """,
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Worker
          use Gate

          @decorate unless_paused()
          def perform(_job), do: :ok
        end
    """,
    silent="""
        defmodule MyApp.Invoice do
          use Oban.Worker
          use Gettext, backend: MyApp.Gettext

          def perform(_job), do: :ok
        end
    """,
)
