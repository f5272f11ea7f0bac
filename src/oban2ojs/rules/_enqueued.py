"""The ways in which each worker's jobs are enqueued."""

from collections import defaultdict
from dataclasses import replace

from oban2ojs.model.oban import NewJob, Worker
from oban2ojs.model.source import Unknown
from oban2ojs.survey import Survey


def jobs_by_worker(survey: Survey) -> list[tuple[Worker, list[NewJob]]]:
    """`unique` is left out where it is not applied. A worker with no job in sight gets one."""
    app = survey.app
    found: dict[object, list[NewJob]] = defaultdict(list)
    for insert in app.inserts:
        skips = insert.bypasses_engine or (insert.bulk and not survey.plan.tables.bulk_unique)
        for job in insert.jobs:
            found[job.worker].append(_not_unique(job) if skips else job)
    for step in (step for workflow in app.workflows for step in workflow.steps or ()):
        found[step.job.worker].append(_not_unique(step.job))
    for entry in app.cron:
        if entry.active:
            found[entry.job.worker].append(entry.job)
    return [(worker, found[worker.module] or [_unseen(worker)]) for worker in app.workers]


def _not_unique(job: NewJob) -> NewJob:
    return replace(job, options=replace(job.options, unique=None))


def _unseen(worker: Worker) -> NewJob:
    args = Unknown("args", worker.use_span)
    return NewJob(worker.module, args, worker.options, worker.use_span)
