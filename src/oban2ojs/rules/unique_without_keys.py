from collections.abc import Iterator

from oban2ojs.model.findings import Note, Severity
from oban2ojs.model.oban import Unique
from oban2ojs.rule import Rule
from oban2ojs.survey import Survey


def check(survey: Survey) -> Iterator[Note]:
    for worker in survey.app.workers:
        unique = worker.options.unique
        if not isinstance(unique, Unique) or "fields" not in unique.written:
            continue
        if "args" in unique.fields and "keys" not in unique.written:
            message = f"{worker.module} is unique on `:args` with no `keys`"
            yield RULE.at(worker.use_span, message, worker.module)


RULE = Rule(
    code="unique_without_keys",
    severity=Severity.INFO,
    summary="Uniqueness compares all args",
    explanation="""
        `fields` names `:args` and there are no `keys`, so every argument counts. One that varies,
        such as a timestamp or a trace id, makes each job distinct.
    """,
    advice="Add `keys:` if only some of the args identify the job.",
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Worker, unique: [fields: [:worker, :args]]

          def perform(_job), do: :ok
        end
    """,
    silent="""
        defmodule MyApp.Invoice do
          use Oban.Worker, unique: [fields: [:worker, :args], keys: [:order_id]]

          def perform(_job), do: :ok
        end
    """,
    check=check,
)
