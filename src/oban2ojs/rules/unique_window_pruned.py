from collections.abc import Iterator

from oban2ojs.model.findings import Note, Severity
from oban2ojs.model.oban import UNFINISHED_STATES, Application, Unique
from oban2ojs.model.rule import Rule
from oban2ojs.model.source import Span
from oban2ojs.model.survey import Survey
from oban2ojs.rules._application import enqueued_jobs


def check(survey: Survey) -> Iterator[Note]:
    age = survey.plan.tables.prune_after
    if age is None:
        return
    reported = set()
    for module, span, unique in _unique_options(survey.app):
        if not isinstance(unique, Unique) or set(unique.states) <= set(UNFINISHED_STATES):
            continue
        if (unique.period is None or unique.period > age) and (
            module,
            unique.period,
        ) not in reported:
            reported.add((module, unique.period))
            period = "ever" if unique.period is None else f"{unique.period} s"
            message = f"{module} is unique for {period}, but the Pruner deletes jobs after {age} s"
            yield RULE.at(span, message, module)


def _unique_options(app: Application) -> Iterator[tuple[str, Span, object]]:
    for worker in app.workers:
        yield worker.module, worker.use_span, worker.options.unique
    for job in enqueued_jobs(app):
        if isinstance(job.worker, str):
            yield job.worker, job.span, job.options.unique


RULE = Rule(
    code="unique_window_pruned",
    severity=Severity.WARNING,
    summary="The Pruner cuts a unique period short",
    explanation="""
        Oban looks for a duplicate among the rows that still exist. The Pruner deletes finished
        jobs after `max_age`, 60 seconds by default, so the window in force today is shorter than
        the one written.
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
