from collections.abc import Iterator

from oban2ojs.model.findings import Note, Severity
from oban2ojs.rule import Rule
from oban2ojs.rules._application import predates, without_plugin
from oban2ojs.survey import Survey


def check(survey: Survey) -> Iterator[Note]:
    # Pruning was built in, and on by default.
    if predates(survey.app, 2, 0):
        return
    for instance in without_plugin(survey.app, "Pruner"):
        yield RULE.at(instance.span, f"Instance `{instance.name}` has no Pruner plugin")


RULE = Rule(
    code="missing_pruner",
    severity=Severity.WARNING,
    summary="Nothing deletes finished jobs",
    explanation="""
        Without the Pruner plugin, completed, cancelled and discarded jobs stay in `oban_jobs` for
        ever, and the table slows down as it grows. One pruner serves all the instances that share
        a table.
    """,
    advice="""
        Add `{Oban.Plugins.Pruner, max_age: seconds}`, with an age above your longest unique
        period.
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
          plugins: [{Oban.Plugins.Pruner, max_age: 604_800}]
    """,
    check=check,
)
