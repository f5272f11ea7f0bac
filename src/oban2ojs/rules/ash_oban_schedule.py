from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="ash_oban_schedule",
    severity=Severity.WARNING,
    summary="AshOban runs a trigger or an action on a schedule",
    explanation="""
        AshOban generates the workers and adds their entries to the crontab as the application
        starts. They are not in the source, so no handler is generated and `cron` does not register
        them. A trigger with no `scheduler_cron` runs every minute.
    """,
    advice="""
        Keep Oban, its cron plugin and the queue running for it, or write a worker and a crontab
        entry that do the same and convert again.
    """,
    fires="""
        defmodule MyApp.Digest do
          use Oban.Worker

          def perform(_job), do: :ok
        end

        defmodule MyApp.Parcel do
          use Ash.Resource, extensions: [AshOban]

          oban do
            triggers do
              trigger :label, scheduler_cron: "*/10 * * * *"
            end
          end
        end
    """,
    silent="""
        defmodule MyApp.Digest do
          use Oban.Worker

          def perform(_job), do: :ok
        end

        defmodule MyApp.Parcel do
          use Ash.Resource, extensions: [AshOban]

          oban do
            triggers do
              trigger :label, scheduler_cron: false
            end
          end
        end
    """,
)
