from collections.abc import Iterator

from oban2ojs.model.findings import Note, Severity
from oban2ojs.model.oban import Unique
from oban2ojs.rule import Rule
from oban2ojs.rules._application import describe_insert
from oban2ojs.survey import Survey


def check(survey: Survey) -> Iterator[Note]:
    for insert in survey.app.inserts:
        if not insert.bypasses_engine and (not insert.bulk or survey.plan.tables.bulk_unique):
            continue
        for job in insert.jobs:
            if isinstance(job.worker, str) and isinstance(job.options.unique, Unique):
                message = f"{describe_insert(insert)} does not apply `unique` to {job.worker}"
                yield RULE.at(insert.span, message, job.worker)


RULE = Rule(
    code="insert_skips_unique",
    severity=Severity.INFO,
    summary="An insert ignores the job's uniqueness",
    explanation="""
        Only `Oban.insert` checks `unique`. `Oban.insert_all` (except on Pro's engine),
        `Repo.insert` and `Multi.insert` store duplicates, so the generated producer leaves
        uniqueness off there too.
    """,
    advice="Insert the jobs one at a time with `Oban.insert` if duplicates should be dropped.",
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Worker, unique: [period: 60]

          def perform(_job), do: :ok
        end

        defmodule MyApp.Orders do
          def bill(ids), do: ids |> Enum.map(&MyApp.Invoice.new(%{id: &1})) |> Oban.insert_all()
        end
    """,
    silent="""
        defmodule MyApp.Invoice do
          use Oban.Worker, unique: [period: 60]

          def perform(_job), do: :ok
        end

        defmodule MyApp.Orders do
          def bill(ids), do: Enum.each(ids, &Oban.insert(MyApp.Invoice.new(%{id: &1})))
        end
    """,
    check=check,
)
