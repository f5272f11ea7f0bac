from collections.abc import Iterator

from oban2ojs.model.findings import Note, Severity
from oban2ojs.model.oban import UseKind
from oban2ojs.rule import Rule
from oban2ojs.rules._application import uses_of
from oban2ojs.survey import Survey


def check(survey: Survey) -> Iterator[Note]:
    for span, what in uses_of(survey.app, UseKind.TELEMETRY):
        yield RULE.at(span, f"Jobs that run on OJS are not reported to {what}")


RULE = Rule(
    code="oban_telemetry",
    severity=Severity.WARNING,
    summary="Monitoring listens to Oban's telemetry",
    explanation="""
        A job on OJS emits no `[:oban, ...]` event. Error reports, metrics and logs built on those
        events fall silent, which looks like good health.
    """,
    advice="Report failures and timings from the OJS worker before the first cutover.",
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job), do: :ok
        end

        defmodule MyApp.Alerts do
          def attach do
            :telemetry.attach("jobs", [:oban, :job, :exception], &MyApp.Pager.page/4, nil)
          end
        end
    """,
    silent="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job), do: :ok
        end

        defmodule MyApp.Alerts do
          def attach do
            :telemetry.attach("web", [:phoenix, :error_rendered], &MyApp.Pager.page/4, nil)
          end
        end
    """,
    check=check,
)
