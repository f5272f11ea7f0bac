from collections.abc import Iterator

from oban2ojs.model.findings import Note, Severity
from oban2ojs.model.oban import JobOptions, NewJob
from oban2ojs.rule import Rule
from oban2ojs.rules._application import enqueued_jobs
from oban2ojs.survey import Survey


def check(survey: Survey) -> Iterator[Note]:
    app = survey.app
    if not app.instances or any(instance.other_queues for instance in app.instances):
        return
    started = {queue.name for instance in app.instances for queue in instance.queues}
    if not started:
        if app.workers:
            yield RULE.at(app.instances[0].span, f"No queue is started in `{survey.env}`")
        return

    def stranded(options: JobOptions) -> bool:
        return isinstance(options.queue, str) and not options.rest and options.queue not in started

    def message(module: str, options: JobOptions) -> str:
        return f"{module} goes to queue `{options.queue}`, which is not started in `{survey.env}`"

    jobs: dict[object, list[NewJob]] = {}
    for job in enqueued_jobs(app):
        jobs.setdefault(job.worker, []).append(job)
    for worker in app.workers:
        own, made = worker.options, jobs.get(worker.module, [])
        always_moved = made and all(
            job.options.rest or job.options.queue != own.queue for job in made
        )
        # A worker that names no queue may leave the choice to each of its callers.
        if stranded(own) and ("queue" in own.written or not always_moved):
            yield RULE.at(worker.use_span, message(worker.module, own), worker.module)
        for job in made:
            if job.options.queue != own.queue and stranded(job.options):
                yield RULE.at(job.span, message(worker.module, job.options), worker.module)


RULE = Rule(
    code="missing_queue",
    severity=Severity.ERROR,
    summary="A job goes to a queue that Oban never starts",
    explanation="""
        Oban stores a job for any queue, but only runs those that its configuration or the code
        starts, so these jobs wait for ever. The generated worker serves the same queues. The check
        is silent when some queues are only known at run time.
    """,
    advice="""
        Add the queue to `queues:`, or move the job to one that runs. Count the jobs waiting there
        first: they all run once the queue starts.
    """,
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Worker, queue: :billing

          def perform(_job), do: :ok
        end
    """,
    silent="""
        defmodule MyApp.Invoice do
          use Oban.Worker, queue: :default

          def perform(_job), do: :ok
        end
    """,
    check=check,
)
