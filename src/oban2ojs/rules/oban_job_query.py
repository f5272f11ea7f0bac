from collections.abc import Iterator

from oban2ojs.model.findings import Note, Severity
from oban2ojs.model.oban import UseKind
from oban2ojs.rule import Rule
from oban2ojs.rules._application import uses_of
from oban2ojs.survey import Survey


def check(survey: Survey) -> Iterator[Note]:
    for span, what in uses_of(survey.app, UseKind.QUERY):
        yield RULE.at(span, f"Jobs that run on OJS are not in the table behind {what}")


RULE = Rule(
    code="oban_job_query",
    severity=Severity.WARNING,
    summary="Code reads or writes Oban's table",
    explanation="""
        A job enqueued straight to OJS is not in `oban_jobs`, and the row of one that the bridge
        sent records only the hand-over. The query keeps working, misses those jobs or their
        outcomes, and tells nobody.
    """,
    advice="""
        Ask the OJS server, or keep that state in a table of your own, before you move the workers
        concerned.
    """,
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job), do: :ok
        end

        defmodule MyApp.Admin do
          import Ecto.Query

          def failing, do: MyApp.Repo.all(from(j in Oban.Job, where: j.state == "retryable"))
        end
    """,
    silent="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job), do: :ok
        end

        defmodule MyApp.Admin do
          def last_try?(%Oban.Job{} = job), do: job.attempt == job.max_attempts
        end
    """,
    check=check,
)
