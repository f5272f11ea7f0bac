from collections.abc import Iterator

from oban2ojs.model.findings import Note, Severity
from oban2ojs.rule import Rule
from oban2ojs.survey import Survey


def check(survey: Survey) -> Iterator[Note]:
    for entry in survey.app.cron:
        module = entry.job.worker
        if entry.active and isinstance(module, str) and module not in survey.plan.jobs:
            yield RULE.at(entry.span, f"{module} is scheduled, but is not a worker here", module)


RULE = Rule(
    code="cron_missing_worker",
    severity=Severity.ERROR,
    summary="A cron entry names a worker that was not found",
    explanation="""
        No module of that name is a worker in the files that were read, so the schedule has no
        handler on OJS. If the module does not exist at all, Oban rejects the crontab when it
        starts.
    """,
    advice="""
        Correct the name or remove the entry. A worker from a dependency has to be ported by hand.
    """,
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job), do: :ok
        end

        # config/config.exs
        import Config

        config :my_app, Oban,
          repo: MyApp.Repo,
          queues: [default: 10],
          plugins: [{Oban.Plugins.Cron, crontab: [{"@daily", MyApp.Invoices}]}]
    """,
    silent="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job), do: :ok
        end

        # config/config.exs
        import Config

        config :my_app, Oban,
          repo: MyApp.Repo,
          queues: [default: 10],
          plugins: [{Oban.Plugins.Cron, crontab: [{"@daily", MyApp.Invoice}]}]
    """,
    check=check,
)
