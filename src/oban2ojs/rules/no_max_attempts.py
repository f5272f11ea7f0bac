from collections.abc import Iterator

from oban2ojs.model.findings import Note, Severity
from oban2ojs.rule import Rule
from oban2ojs.survey import Survey


def check(survey: Survey) -> Iterator[Note]:
    for worker in survey.app.workers:
        options = worker.options
        known = isinstance(options.max_attempts, int) and not options.rest
        if known and "max_attempts" not in options.written:
            yield RULE.at(worker.use_span, f"{worker.module} sets no `max_attempts`", worker.module)


RULE = Rule(
    code="no_max_attempts",
    severity=Severity.INFO,
    summary="A worker relies on the default of 20 attempts",
    explanation="""
        Oban tries a failing job 20 times over about 12 days. The generated policy keeps that, in
        place of the 3 attempts that OJS defaults to.
    """,
    advice="Set `max_attempts:` if the job should give up sooner.",
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job), do: :ok
        end
    """,
    silent="""
        defmodule MyApp.Invoice do
          use Oban.Worker, max_attempts: 5

          def perform(_job), do: :ok
        end
    """,
    check=check,
)
