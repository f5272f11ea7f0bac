"""Notes on the options that OJS cannot keep exactly."""

from collections.abc import Iterator

from oban2ojs.mapping.backoff import fit, worst_error
from oban2ojs.mapping.requests import custom_waits
from oban2ojs.model.findings import Note
from oban2ojs.model.oban import Application, JobOptions, Unique, Worker
from oban2ojs.model.source import Span, Unknown

# A fitted wait this close to the real one is no more than rounding.
_CLOSE_ENOUGH = 1.01


def approximations(app: Application) -> Iterator[Note]:
    declared = {worker.module: worker.options for worker in app.workers}
    for worker in app.workers:
        yield from _backoff(worker)
        yield from _replacing(worker.module, worker.options, worker.use_span)
    jobs = [job for insert in app.inserts for job in insert.jobs]
    for job in [*jobs, *(entry.job for entry in app.cron if entry.active)]:
        own = declared.get(job.worker) if isinstance(job.worker, str) else None
        if own and (job.options.unique, job.options.replace) != (own.unique, own.replace):
            yield from _replacing(str(job.worker), job.options, job.span)
    yield from _default_backoff(app)


def _default_backoff(app: Application) -> Iterator[Note]:
    """Said once, as it is true of nearly every worker."""
    for worker in app.workers:
        if worker.backoff is None and worker.options.max_attempts not in (1, 2):
            message = (
                "Oban's default backoff becomes an exponential curve with the same total, "
                "so single waits differ"
            )
            yield Note("default_backoff_fitted", worker.use_span, message)
            return


def _backoff(worker: Worker) -> Iterator[Note]:
    span = worker.backoff_span or worker.use_span
    if worker.options.max_attempts == 1:
        return
    differences = ["loses its random part"] if worker.backoff_jitter else []
    if isinstance(worker.backoff, Unknown):
        differences = [f"{worker.backoff_cause}, so Oban's default backoff replaces it"]
    elif (waits := custom_waits(worker)) and (
        error := worst_error(fit(waits), waits)
    ) > _CLOSE_ENOUGH:
        differences.append(
            "becomes an exponential curve with the same total, "
            f"in which a wait is up to {error:.2f} times too long or too short"
        )
    if differences:
        message = f"`backoff/1` of {worker.module} {' and '.join(differences)}"
        yield Note("custom_backoff", span, message, worker.module)


def _replacing(module: str, options: JobOptions, span: Span) -> Iterator[Note]:
    if isinstance(options.unique, Unique) and options.replace:
        message = (
            f"`replace` on {module} becomes a cancel and a new job, "
            "which is two steps and gives the job a new id"
        )
        yield Note("replace_emulated", span, message, module)
