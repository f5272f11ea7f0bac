import math
from collections.abc import Iterator

from oban2ojs import ir
from oban2ojs.ir import facts
from oban2ojs.model.findings import Note, Severity
from oban2ojs.model.oban import UNFINISHED_STATES, NewJob, Unique, Worker
from oban2ojs.rule import Rule
from oban2ojs.rules._enqueued import jobs_by_worker
from oban2ojs.survey import Survey

# Earlier versions took a job for a duplicate of one that had further args.
_COMPARES_BOTH_WAYS = (2, 17, 4)


def check(survey: Survey) -> Iterator[Note]:
    for worker, jobs in jobs_by_worker(survey):
        places = {
            job.options.unique: job.span
            for job in reversed(jobs)
            if isinstance(job.options.unique, Unique)
        }
        for unique, span in places.items():
            causes = {
                "any server": [
                    *_other_keys(unique, jobs),
                    *_containment(unique, jobs, worker, survey.plan.tables.oban_version),
                ],
                "the Redis server": list(_on_redis(unique, jobs)),
                "the PostgreSQL server": list(_on_postgres(unique, worker, survey)),
            }
            if said := [f"on {at}, when {' or '.join(why)}" for at, why in causes.items() if why]:
                yield RULE.at(
                    worker.use_span if unique == worker.options.unique else span,
                    f"A duplicate of {worker.module} can run where Oban dropped it: "
                    + "; ".join(said),
                    worker.module,
                )


def _other_keys(unique: Unique, jobs: list[NewJob]) -> Iterator[str]:
    rules = [job.options.unique for job in jobs]
    if None in rules:
        yield "the earlier job was inserted in bulk or without `unique`"
    if any(rule and not _same_key(unique, rule) for rule in rules):
        yield "the earlier job had other `fields` or `keys`"
    if "worker" not in unique.fields:
        yield "the earlier job is another worker's, with other `unique` fields"


def _same_key(unique: Unique, other: object) -> bool:
    return isinstance(other, Unique) and (other.fields, other.keys) == (unique.fields, unique.keys)


def _containment(
    unique: Unique, jobs: list[NewJob], worker: Worker, version: tuple[int, ...]
) -> Iterator[str]:
    """Oban compares JSON by containment, and the servers byte by byte."""
    if not {"args", "meta"} & set(unique.fields):
        return
    shapes = {frozenset(job.args) if isinstance(job.args, dict) else None for job in jobs}
    required = {key.name for key in worker.arg_keys if key.required}
    keys = set(unique.keys)
    if len(keys) > 1 and any(not keys <= (shape or required) for shape in shapes):
        yield "the new job lacks some of the keys"
    is_old = bool(version) and version < _COMPARES_BOTH_WAYS
    if is_old and not keys and (len(shapes) > 1 or None in shapes):
        yield "the new job's args are a subset of the earlier job's"
    for name in sorted(_args_of_kind("list", list, jobs, worker)):
        if name in keys or not keys:
            yield f"`{name}` has the same items in another order"
    for name in sorted(_args_of_kind("map", dict, jobs, worker) & keys):
        yield f"`{name}` is a part of the earlier job's"


def _args_of_kind(kind: str, held_as: type, jobs: list[NewJob], worker: Worker) -> set[str]:
    given = (pair for job in jobs if isinstance(job.args, dict) for pair in job.args.items())
    names = {name for name, value in given if isinstance(value, held_as)}
    return names | {key.name for key in worker.arg_keys if key.kind == kind}


def _on_redis(unique: Unique, jobs: list[NewJob]) -> Iterator[str]:
    rules = [job.options.unique for job in jobs]
    periods = [one.period for one in rules if isinstance(one, Unique) and _same_key(unique, one)]
    if min(period or math.inf for period in periods) < (unique.period or math.inf):
        yield "the earlier job had a shorter period"


def _on_postgres(unique: Unique, worker: Worker, survey: Survey) -> Iterator[str]:
    """There, only one unfinished job can hold a key."""
    states = set(unique.states)
    # With a finished state listed, the runtime keeps the key apart from any job.
    held_by_job = states <= set(UNFINISHED_STATES)
    beside = ["older than the period"] if held_by_job and unique.period is not None else []
    if not {"available", "executing", "retryable", "scheduled"} <= states:
        beside.append("in an unlisted state")
    if beside:
        yield f"the earlier job was let in beside one that is {' or '.join(beside)}"
    if held_by_job and "scheduled" in states and _snoozes(survey.program.workers[worker.module]):
        yield "the earlier job has snoozed"


def _snoozes(body: ir.WorkerBody) -> bool:
    nodes = facts.walk(step for function in body.functions for step in function.body)
    return any(isinstance(node, ir.Atom) and node.name == "snooze" for node in nodes)


RULE = Rule(
    code="unique_approximated",
    severity=Severity.WARNING,
    summary="Uniqueness is weaker than in Oban",
    explanation="""
        Oban compares a new job with every row, by containment. OJS servers look only at jobs that
        have the same key, byte for byte. The Redis server drops a key when the period of the job
        that set it ends. On the PostgreSQL server only one unfinished job can hold a key, so a
        job that is let in beside it blocks no other. A job that Oban would have inserted is never
        dropped, but a duplicate can run.
    """,
    advice="""
        Insert the worker's jobs one at a time, with one `unique` that has the default `states`
        and compares plain values. Or make the job safe to repeat.
    """,
    fires="""
        defmodule MyApp.Digest do
          use Oban.Worker, unique: [period: 300, states: [:available]]

          def perform(_job), do: :ok
        end
    """,
    silent="""
        defmodule MyApp.Digest do
          use Oban.Worker, unique: [period: 300]

          def perform(_job), do: :ok
        end
    """,
    check=check,
)
