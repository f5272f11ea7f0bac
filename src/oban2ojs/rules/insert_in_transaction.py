from collections.abc import Iterator

from oban2ojs.model.findings import Note, Severity
from oban2ojs.rule import Rule
from oban2ojs.rules._application import describe_insert
from oban2ojs.survey import Survey


def check(survey: Survey) -> Iterator[Note]:
    for insert in survey.app.inserts:
        if insert.in_transaction:
            modules = sorted({job.worker for job in insert.jobs if isinstance(job.worker, str)})
            worker = modules[0] if len(modules) == 1 else None
            message = f"{describe_insert(insert)} can run inside a transaction"
            yield RULE.at(insert.span, message, worker)


RULE = Rule(
    code="insert_in_transaction",
    severity=Severity.WARNING,
    summary="A job is inserted inside a database transaction",
    explanation="""
        Oban's job commits or rolls back with the data around it. A job sent to OJS does not: it
        may run before the commit, or after a rollback.
    """,
    advice="""
        While the caller stays in Elixir, use the bridge (`convert --target elixir`), which sends
        the job after the commit. In Python or Go, enqueue after the commit or through an outbox
        table.
    """,
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job), do: :ok
        end

        defmodule MyApp.Orders do
          def place(order) do
            MyApp.Repo.transaction(fn ->
              order = MyApp.Repo.insert!(order)
              Oban.insert!(MyApp.Invoice.new(%{order_id: order.id}))
            end)
          end
        end
    """,
    silent="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job), do: :ok
        end

        defmodule MyApp.Orders do
          def place(order) do
            order = MyApp.Repo.insert!(order)
            Oban.insert!(MyApp.Invoice.new(%{order_id: order.id}))
          end
        end
    """,
    check=check,
)
