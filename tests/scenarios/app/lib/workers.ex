defmodule App.Step do
  @moduledoc "Prints each run, and ends it as `script` says for that attempt."
  use Oban.Worker, max_attempts: 3

  def perform(%Oban.Job{args: args} = job) do
    announce("start", job)
    Process.sleep(Map.get(args, "sleep", 0))
    announce("end", job)

    case Enum.at(Map.get(args, "script", []), job.attempt - 1, "ok") do
      "ok" -> {:ok, args}
      "error" -> {:error, :boom}
      "raise" -> raise "boom \0"
      "cancel" -> {:cancel, :why}
      "discard" -> {:discard, :why}
      "snooze" -> {:snooze, Map.get(args, "seconds", 1)}
      "tuple" -> {:ok, {1, 2}}
      "huge" -> {:ok, String.duplicate("x", 2_000_000)}
      "cancel_job" -> Oban.cancel_job(job.id)
    end
  end

  def backoff(%Oban.Job{}), do: 1

  def timeout(%Oban.Job{args: args}), do: Map.get(args, "timeout", :infinity)

  def announce(event, job) do
    fields = %{
      event: event,
      id: job.id,
      args: Map.delete(job.args, "padding"),
      meta: job.meta,
      tags: job.tags,
      queue: job.queue,
      priority: job.priority,
      attempt: job.attempt,
      max_attempts: job.max_attempts,
      errors: length(job.errors)
    }

    IO.puts("<<" <> Jason.encode!(fields) <> ">>")
  end
end

defmodule App.Once do
  use Oban.Worker, unique: [period: 60], max_attempts: 7, priority: 1

  def perform(job), do: App.Step.perform(job)
end

defmodule App.Unported do
  use Oban.Worker, queue: :alone

  def perform(%Oban.Job{args: args}), do: App.Ledger.settle(args)
end

defmodule App.Recorder do
  use Oban.Pro.Worker, recorded: true

  def process(%Oban.Job{args: %{"read" => name}} = job) do
    App.Step.announce(inspect(Oban.Pro.Workflow.get_recorded(job, name)), job)
  end

  def process(%Oban.Job{args: %{"size" => size}} = job) do
    App.Step.announce("start", job)
    {:ok, String.duplicate("x", size)}
  end

  def process(%Oban.Job{}), do: {:ok, %{total: {:sum, 1.0e5}}}
end

defmodule App.Member do
  use Oban.Pro.Worker, max_attempts: 1

  @behaviour Oban.Pro.Batch

  def process(job), do: App.Step.perform(job)

  def batch_completed(job), do: App.Step.announce("completed", job)

  def batch_exhausted(job), do: App.Step.announce("exhausted", job)
end
