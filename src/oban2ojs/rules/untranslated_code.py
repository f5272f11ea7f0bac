from collections.abc import Iterator

from oban2ojs.model.findings import Note, Severity
from oban2ojs.model.source import Span
from oban2ojs.rule import Rule
from oban2ojs.survey import Survey


def check(survey: Survey) -> Iterator[Note]:
    # A hole in code that several workers reach is one finding.
    reached_by: dict[tuple[Span, str], set[str]] = {}
    for body in survey.program.workers.values():
        for hole in body.holes:
            if hole.reported_for != body.module:
                reached_by.setdefault((hole.span, hole.what), set()).add(body.module)
    for (span, what), modules in reached_by.items():
        yield RULE.at(span, f"Not translated: {what}", min(modules) if len(modules) == 1 else None)


RULE = Rule(
    code="untranslated_code",
    severity=Severity.WARNING,
    summary="Part of a worker has no translation",
    explanation="""
        The generated handler quotes this Elixir beside a hole that fails as `not_ported`. Until
        the hole is filled, the worker's own Elixir runs its jobs if the application answers calls.
        Otherwise the job type is not ready, and the generated worker does not serve it.
    """,
    advice="Replace the `NotPorted` marker in the handler with code that does the same.",
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job) do
            receive do
              :done -> :ok
            end
          end
        end
    """,
    silent="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job), do: :ok
        end
    """,
    check=check,
)
