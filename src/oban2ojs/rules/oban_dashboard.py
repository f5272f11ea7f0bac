from collections.abc import Iterator

from oban2ojs.model.findings import Note, Severity
from oban2ojs.model.oban import UseKind
from oban2ojs.rule import Rule
from oban2ojs.rules._application import uses_of
from oban2ojs.survey import Survey


def check(survey: Survey) -> Iterator[Note]:
    for span, what in uses_of(survey.app, UseKind.DASHBOARD):
        yield RULE.at(span, f"Jobs that run on OJS are not shown by {what}")


RULE = Rule(
    code="oban_dashboard",
    severity=Severity.WARNING,
    summary="The Oban dashboard is mounted",
    explanation="""
        The dashboard reads `oban_jobs`. Jobs on OJS, and their failures, do not appear in it.
    """,
    advice="Give those who watch it a view of the OJS server's queues and dead letters.",
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job), do: :ok
        end

        defmodule MyAppWeb.Router do
          import Oban.Web.Router

          scope "/admin" do
            oban_dashboard("/jobs")
          end
        end
    """,
    silent="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job), do: :ok
        end

        defmodule MyAppWeb.Router do
          import Phoenix.LiveDashboard.Router

          scope "/admin" do
            live_dashboard("/dashboard")
          end
        end
    """,
    check=check,
)
