from collections.abc import Iterator

from oban2ojs.model.findings import Note, Severity
from oban2ojs.model.oban import UseKind
from oban2ojs.rule import Rule
from oban2ojs.rules._application import uses_of
from oban2ojs.survey import Survey


def check(survey: Survey) -> Iterator[Note]:
    for span, what in uses_of(survey.app, UseKind.API):
        yield RULE.at(span, f"Only Oban, and not OJS, is reached by {what}")


RULE = Rule(
    code="oban_api_call",
    severity=Severity.WARNING,
    summary="A call reaches only Oban",
    explanation="""
        Cancelling, retrying, pausing and inspecting act on Oban's own jobs and queues. For a job
        on OJS the call still returns `:ok` and does nothing. Other parts of Oban, such as its
        notifier, go away with it.
    """,
    advice="""
        Use the OJS server's API for the workers that have moved, and replace the rest before
        removing Oban.
    """,
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job), do: :ok
        end

        defmodule MyApp.Admin do
          def stop_billing, do: Oban.pause_queue(queue: :default)
        end
    """,
    silent="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job), do: :ok
        end

        defmodule MyApp.Admin do
          def bill(id), do: Oban.insert(MyApp.Invoice.new(%{id: id}))
        end
    """,
    check=check,
)
