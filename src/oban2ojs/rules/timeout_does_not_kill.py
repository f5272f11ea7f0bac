from collections.abc import Iterator

from oban2ojs.model.findings import Note, Severity
from oban2ojs.rule import Rule
from oban2ojs.survey import Survey


def check(survey: Survey) -> Iterator[Note]:
    for worker in survey.app.workers:
        body = survey.program.workers[worker.module]
        # Translated code stops by itself.
        if worker.timeout_ms is not None and (body.ports or body.holes):
            message = (
                f"A timeout fails a job of {worker.module} on time, "
                "but does not interrupt a port that is blocked"
            )
            yield RULE.at(worker.use_span, message, worker.module)


RULE = Rule(
    code="timeout_does_not_kill",
    severity=Severity.INFO,
    summary="A timeout does not interrupt a blocked port",
    explanation="""
        Oban kills the process of a job that runs too long. Python and Go cannot kill a thread or
        a goroutine. The worker fails the job on time and translated code stops, but a port that
        is under way goes on. It keeps its slot in the queue until it returns, and the retry can
        overlap it in another slot or process.
    """,
    advice="""
        Give network calls in ports a timeout of their own. In Go, pass the port's context on.
    """,
    fires="""
        defmodule MyApp.Export do
          use Oban.Worker

          def timeout(_job), do: 30_000

          def perform(_job), do: MyApp.Storage.upload()
        end
    """,
    silent="""
        defmodule MyApp.Export do
          use Oban.Worker

          def timeout(_job), do: 30_000

          def perform(_job), do: Process.sleep(60_000)
        end
    """,
    check=check,
)
