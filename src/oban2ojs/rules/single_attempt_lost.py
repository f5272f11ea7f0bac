from collections.abc import Iterator

from oban2ojs.model.findings import Note, Severity
from oban2ojs.rule import Rule
from oban2ojs.rules._enqueued import jobs_by_worker
from oban2ojs.survey import Survey


def check(survey: Survey) -> Iterator[Note]:
    """Said once, as it is the same for all of them and concerns neither of the usual servers."""
    workers = [
        worker
        for worker, jobs in jobs_by_worker(survey)
        if any(job.options.max_attempts == 1 for job in jobs)
    ]
    if workers:
        message = (
            "On a server other than the Redis and PostgreSQL ones, a lost reply can discard a job "
            f"with one attempt before it runs: {', '.join(one.module for one in workers)}"
        )
        yield RULE.at(workers[0].use_span, message)


RULE = Rule(
    code="single_attempt_lost",
    severity=Severity.INFO,
    summary="Some servers can discard a job with one attempt unrun",
    explanation="""
        By the OJS specification, a lease that runs out spends an attempt. If the reply to a fetch
        is lost, no worker knows of the job, so its lease runs out and its only attempt is gone.
        The Redis and PostgreSQL servers spend no attempt on this, and the job runs.
    """,
    advice="Use one of those two servers, or watch the discarded jobs.",
    fires="""
        defmodule MyApp.Charge do
          use Oban.Worker, max_attempts: 1

          def perform(_job), do: :ok
        end
    """,
    silent="""
        defmodule MyApp.Charge do
          use Oban.Worker, max_attempts: 3

          def perform(_job), do: :ok
        end
    """,
    check=check,
)
