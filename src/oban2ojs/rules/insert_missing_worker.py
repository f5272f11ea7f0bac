from collections.abc import Iterator

from oban2ojs.model.findings import Note, Severity
from oban2ojs.rule import Rule
from oban2ojs.rules._application import describe_insert
from oban2ojs.survey import Survey


def check(survey: Survey) -> Iterator[Note]:
    for insert in survey.app.inserts:
        for job in insert.jobs:
            if isinstance(job.worker, str) and job.worker not in survey.plan.jobs:
                message = f"{describe_insert(insert)} names {job.worker}, which is no worker here"
                yield RULE.at(insert.span, message, job.worker)


RULE = Rule(
    code="insert_missing_worker",
    severity=Severity.WARNING,
    summary="An insert names a worker that was not found",
    explanation="""
        No module of that name is a worker in the files that were read. It may belong to a
        dependency or to another application that shares the table. It gets no handler, and its
        own options are not known.
    """,
    advice="Correct the name, or convert the code that holds the worker as well.",
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job), do: :ok
        end

        defmodule MyApp.Orders do
          def bill(args), do: Oban.insert(Oban.Job.new(args, worker: "Billing.Invoice"))
        end
    """,
    silent="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job), do: :ok
        end

        defmodule MyApp.Orders do
          def bill(args), do: Oban.insert(Oban.Job.new(args, worker: "MyApp.Invoice"))
        end
    """,
    check=check,
)
