from collections.abc import Iterator

from oban2ojs.model.findings import Note, Severity
from oban2ojs.model.source import Unknown
from oban2ojs.rule import Rule
from oban2ojs.rules._application import describe_insert
from oban2ojs.survey import Survey


def check(survey: Survey) -> Iterator[Note]:
    for insert in survey.app.inserts:
        if not insert.jobs or any(isinstance(job.worker, Unknown) for job in insert.jobs):
            message = f"{describe_insert(insert)} is given a job whose worker could not be told"
            yield RULE.at(insert.span, message)


RULE = Rule(
    code="dynamic_worker",
    severity=Severity.WARNING,
    summary="The worker of an insert is only known at run time",
    explanation="""
        The module is computed, or the changeset comes from somewhere that could not be followed.
        No producer with fixed options can be written for it, and it is missing from each worker's
        list of inserts. The Elixir bridge is not affected: it sees the finished job.
    """,
    advice="""
        Name the workers of this insert in `oban2ojs.toml`, or call each worker's enqueue
        function.
    """,
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job), do: :ok
        end

        defmodule MyApp.Jobs do
          def enqueue(worker, args), do: Oban.insert(worker.new(args))
        end
    """,
    silent="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job), do: :ok
        end

        defmodule MyApp.Jobs do
          def invoice(args), do: Oban.insert(MyApp.Invoice.new(args))
        end
    """,
    check=check,
)
