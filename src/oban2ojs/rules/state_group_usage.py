from collections.abc import Iterator

from oban2ojs.model.findings import Note, Severity
from oban2ojs.model.oban import Unique
from oban2ojs.rule import Rule
from oban2ojs.survey import Survey


def check(survey: Survey) -> Iterator[Note]:
    for worker in survey.app.workers:
        unique = worker.options.unique
        if isinstance(unique, Unique) and unique.state_group == "all":
            message = f"{worker.module} is unique in `states: :all`, so a failed job blocks others"
            yield RULE.at(worker.use_span, message, worker.module)


RULE = Rule(
    code="state_group_usage",
    severity=Severity.ERROR,
    summary="Uniqueness counts cancelled and discarded jobs",
    explanation="""
        The group `:all` includes cancelled and discarded jobs. Once a job has failed for good,
        the same job cannot be enqueued again until the period ends or its row is pruned.
    """,
    advice="Use `states: :incomplete`, or leave `states` out to count completed jobs as well.",
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Worker, unique: [states: :all]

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
