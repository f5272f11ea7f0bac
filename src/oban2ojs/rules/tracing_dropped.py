from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="tracing_dropped",
    severity=Severity.INFO,
    summary="A tracing decorator is left out of the handler",
    explanation="""
        The decorators of AppSignal, New Relic and OpenTelemetry record a span around a function
        and let its value or error through. The handler gives the same outcome, and records nothing.
    """,
    advice="If you want the span, add your tracer's Python or Go client to the handler.",
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Worker
          use Appsignal.Instrumentation.Decorators

          @decorate transaction(:background_job)
          def perform(_job), do: :ok
        end
    """,
    silent="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(_job), do: :ok
        end
    """,
)
