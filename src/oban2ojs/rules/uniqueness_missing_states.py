from collections.abc import Iterator

from oban2ojs.model.findings import Note, Severity
from oban2ojs.model.oban import Unique
from oban2ojs.rule import Rule
from oban2ojs.survey import Survey

_EXPECTED = ("available", "scheduled", "executing", "retryable")


def check(survey: Survey) -> Iterator[Note]:
    for worker in survey.app.workers:
        unique = worker.options.unique
        if not isinstance(unique, Unique) or unique.state_group:
            continue
        if missing := [f"`:{state}`" for state in _EXPECTED if state not in unique.states]:
            message = f"The unique states of {worker.module} leave out {', '.join(missing)}"
            yield RULE.at(worker.use_span, message, worker.module)


RULE = Rule(
    code="uniqueness_missing_states",
    severity=Severity.WARNING,
    summary="A list of unique states leaves out an unfinished state",
    explanation="""
        While a job is in a state that the list leaves out, its duplicate is accepted. Leaving out
        `:retryable` is the common slip: duplicates then pile up just when the job is failing.
        Named groups such as `:scheduled` are not reported.
    """,
    advice="""
        Use `states: :incomplete`. Where the gap is meant, as in a job that enqueues its own
        successor, suppress the finding.
    """,
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Worker, unique: [states: [:available, :scheduled, :executing]]

          def perform(_job), do: :ok
        end
    """,
    silent="""
        defmodule MyApp.Invoice do
          use Oban.Worker, unique: [states: :incomplete]

          def perform(_job), do: :ok
        end
    """,
    check=check,
)
