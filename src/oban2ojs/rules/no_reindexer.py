from collections.abc import Iterator

from oban2ojs.model.findings import Note, Severity
from oban2ojs.rule import Rule
from oban2ojs.rules._application import predates, without_plugin
from oban2ojs.survey import Survey


def check(survey: Survey) -> Iterator[Note]:
    if predates(survey.app, 2, 11):
        return
    for instance in without_plugin(survey.app, "Reindexer"):
        if instance.engine not in ("Oban.Engines.Lite", "Oban.Engines.Dolphin"):
            yield RULE.at(instance.span, f"Instance `{instance.name}` has no Reindexer plugin")


RULE = Rule(
    code="no_reindexer",
    severity=Severity.WARNING,
    summary="Nothing rebuilds the indexes of the jobs table",
    explanation="""
        PostgreSQL's vacuum does not shrink the indexes of `oban_jobs`, which bloat as jobs come
        and go. One Reindexer serves all the instances that share a table. The plugin does not
        apply to SQLite or MySQL.
    """,
    advice="Add `Oban.Plugins.Reindexer` to `plugins:`, unless Oban is about to be removed.",
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job), do: :ok
        end

        # config/config.exs
        import Config

        config :my_app, Oban,
          repo: MyApp.Repo,
          queues: [default: 10]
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
          plugins: [Oban.Plugins.Reindexer]
    """,
    check=check,
)
