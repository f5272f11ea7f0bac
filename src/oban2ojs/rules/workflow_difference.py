from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="workflow_difference",
    severity=Severity.WARNING,
    summary="A workflow or batch keeps only some of its options and guarantees",
    explanation="""
        OJS servers drop the priority and uniqueness of a workflow's steps, and of the jobs of a
        batch with callbacks. Queue, retries, timeout, meta, tags and schedule are kept. The
        servers also ignore dependencies, so a graph that is not a chain, a group or one fan-in
        runs in stages: order is kept, but a step may start later than it did. Steps have no id
        until they are reached, and a chain must fit in 1 MiB, and later stages in 500 kB.

        The Redis and PostgreSQL servers advance a workflow after they have recorded a step's end,
        and not in one transaction with it. If their database fails at that moment, the later
        steps and callbacks never start.
    """,
    advice="""
        If steps must not wait behind other jobs, give them a queue of their own. After a
        database failure, look for workflows that are still running.
    """,
    fires="""
        defmodule MyApp.Label do
          use Oban.Pro.Worker

          def print(ids) do
            ids |> Enum.map(&new(%{id: &1})) |> Oban.Pro.Batch.new() |> Oban.insert_all()
          end

          def process(_job), do: :ok
          def batch_completed(_job), do: :ok
        end
    """,
    silent="""
        defmodule MyApp.Label do
          use Oban.Pro.Worker

          def print(ids) do
            ids |> Enum.map(&new(%{id: &1})) |> Oban.Pro.Batch.new() |> Oban.insert_all()
          end

          def process(_job), do: :ok
        end
    """,
)
