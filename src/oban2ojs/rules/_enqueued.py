"""The ways in which each worker's jobs are enqueued."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from oban2ojs.model.oban import NewJob, Worker
from oban2ojs.model.source import Unknown
from oban2ojs.model.survey import Survey


class Enqueued(NamedTuple):
    job: NewJob  # without `unique` where that is not applied
    by_cron: bool = False


def jobs_by_worker(survey: Survey) -> list[tuple[Worker, list[Enqueued]]]:
    """A worker whose inserts are out of sight is taken to be inserted with its own options."""
    app = survey.app
    found: dict[object, list[Enqueued]] = defaultdict(list)
    for insert in app.inserts:
        skips = insert.bypasses_engine or (insert.bulk and not survey.plan.tables.bulk_unique)
        for job in insert.jobs:
            found[job.worker].append(Enqueued(_not_unique(job) if skips else job))
    for step in (step for workflow in app.workflows for step in workflow.steps or ()):
        found[step.job.worker].append(Enqueued(_not_unique(step.job)))
    for entry in app.cron:
        if entry.active:
            found[entry.job.worker].append(Enqueued(entry.job, by_cron=True))
    return [(worker, found[worker.module] or [_unseen(worker)]) for worker in app.workers]


def _not_unique(job: NewJob) -> NewJob:
    return replace(job, options=replace(job.options, unique=None))


def _unseen(worker: Worker) -> Enqueued:
    args = Unknown("args", worker.use_span)
    return Enqueued(NewJob(worker.module, args, worker.options, worker.use_span))
