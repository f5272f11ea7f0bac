from collections.abc import Iterator

from oban2ojs.model.findings import Note, Severity
from oban2ojs.model.oban import UNFINISHED_STATES, Application, Instance, JobOptions, Unique
from oban2ojs.model.source import Span
from oban2ojs.rule import Rule
from oban2ojs.rules._application import enqueued_jobs, instances_by_table
from oban2ojs.survey import Survey


def check(survey: Survey) -> Iterator[Note]:
    tables = instances_by_table(survey.app)
    ages = {queue.name: _age(table) for table in tables for one in table for queue in one.queues}
    usual_age = _age(tables[0]) if len(tables) == 1 else None
    reported = set()
    for module, span, options in _options(survey.app):
        unique, age = options.unique, ages.get(str(options.queue), usual_age)
        if age is None or not isinstance(unique, Unique) or (module, unique.period) in reported:
            continue
        counts_finished = not set(unique.states) <= set(UNFINISHED_STATES)
        if counts_finished and (unique.period is None or unique.period > age):
            reported.add((module, unique.period))
            period = "ever" if unique.period is None else f"{unique.period} s"
            message = f"{module} is unique for {period}, but the Pruner deletes jobs after {age} s"
            yield RULE.at(span, message, module)


def _age(instances: list[Instance]) -> int | None:
    """A pruner deletes from the whole table, whichever instance runs the queue."""
    ages = (instance.prune_after for instance in instances)
    return min((age for age in ages if isinstance(age, int)), default=None)


def _options(app: Application) -> Iterator[tuple[str, Span, JobOptions]]:
    for worker in app.workers:
        yield worker.module, worker.use_span, worker.options
    for job in enqueued_jobs(app):
        if isinstance(job.worker, str):
            yield job.worker, job.span, job.options


RULE = Rule(
    code="unique_window_pruned",
    severity=Severity.WARNING,
    summary="The Pruner cuts a unique period short",
    explanation="""
        Oban looks for a duplicate among the rows that still exist. The Pruner deletes finished
        jobs after `max_age`, 60 seconds by default, so the window in force today is shorter than
        the one written. Generated producers keep the shorter one.
    """,
    advice="Decide which is meant: raise the Pruner's `max_age`, or lower the period to match it.",
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Worker, unique: [period: {1, :day}]

          def perform(_job), do: :ok
        end

        # config/config.exs
        import Config

        config :my_app, Oban,
          repo: MyApp.Repo,
          queues: [default: 10],
          plugins: [Oban.Plugins.Pruner]
    """,
    silent="""
        defmodule MyApp.Invoice do
          use Oban.Worker, unique: [period: {1, :day}]

          def perform(_job), do: :ok
        end

        # config/config.exs
        import Config

        config :my_app, Oban,
          repo: MyApp.Repo,
          queues: [default: 10],
          plugins: [{Oban.Plugins.Pruner, max_age: 604_800}]
    """,
    check=check,
)
