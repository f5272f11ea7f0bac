from collections.abc import Iterator

from oban2ojs.model.findings import Note, Severity
from oban2ojs.rule import Rule
from oban2ojs.rules._application import predates
from oban2ojs.survey import Survey


def check(survey: Survey) -> Iterator[Note]:
    if predates(survey.app, 2, 17):
        return
    for instance in survey.app.instances:
        if instance.insert_trigger is True:
            message = f"Instance `{instance.name}` does not set `insert_trigger: false`"
            yield RULE.at(instance.span, message)


RULE = Rule(
    code="insert_trigger_enabled",
    severity=Severity.WARNING,
    summary="Every insert sends a notification",
    explanation="""
        Unless `insert_trigger` is off, Oban notifies its queues of each insert so that the job
        starts at once. On a busy database those notifications add load. OJS is not affected.
    """,
    advice="Set `insert_trigger: false` if jobs may wait up to a second to start.",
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
          insert_trigger: false
    """,
    check=check,
)
