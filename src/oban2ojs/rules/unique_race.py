from collections.abc import Iterator

from oban2ojs.model.findings import Note, Severity
from oban2ojs.model.rule import Rule
from oban2ojs.model.survey import Survey
from oban2ojs.rules._enqueued import jobs_by_worker


def check(survey: Survey) -> Iterator[Note]:
    for worker, enqueued in jobs_by_worker(survey):
        unique = [one for one in enqueued if one.job.options.unique]
        # One process enqueues each tick of a schedule.
        if len(unique) > 1 or (unique and not unique[0].by_cron):
            message = (
                f"On the Redis server, two processes that insert the same {worker.module} job "
                "at the same moment can both succeed"
            )
            yield RULE.at(worker.use_span, message, worker.module)


RULE = Rule(
    code="unique_race",
    severity=Severity.INFO,
    summary="The Redis server can miss a simultaneous duplicate",
    explanation="""
        The Redis server sets a job's unique key before it stores the job. For that fraction of a
        millisecond it takes the key for free, so an equal job from another process gets in too.
    """,
    advice="Use the PostgreSQL server, or make the job safe to repeat.",
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Worker, unique: [period: 60]

          def perform(_job), do: :ok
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
