from collections.abc import Iterator

from oban2ojs.model.findings import Note, Severity
from oban2ojs.model.oban import UseKind
from oban2ojs.rule import Rule
from oban2ojs.rules._application import uses_of
from oban2ojs.survey import Survey


def check(survey: Survey) -> Iterator[Note]:
    for span, what in uses_of(survey.app, UseKind.TESTING):
        yield RULE.at(span, f"Only Oban's side is tested by {what}")


RULE = Rule(
    code="oban_testing",
    severity=Severity.INFO,
    summary="Tests use Oban's helpers",
    explanation="""
        `perform_job` and `drain_queue` run the Elixir worker, so they keep passing whatever its
        port does. `assert_enqueued` and `refute_enqueued` read `oban_jobs`, where a job sent
        straight to OJS never appears.
    """,
    advice="""
        Keep every route at `oban` in tests, and move each worker's cases to its generated test.
    """,
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job), do: :ok
        end

        # test/invoice_test.exs
        defmodule MyApp.InvoiceTest do
          use ExUnit.Case
          use Oban.Testing, repo: MyApp.Repo

          test "bills", do: assert(perform_job(MyApp.Invoice, %{}) == :ok)
        end
    """,
    silent="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job), do: :ok
        end

        # test/orders_test.exs
        defmodule MyApp.OrdersTest do
          use ExUnit.Case

          test "adds up", do: assert(MyApp.Orders.total([]) == 0)
        end
    """,
    check=check,
)
