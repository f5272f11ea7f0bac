defmodule Bank.Charge do
  @moduledoc "Prints each run, and ends it as `script` says for that attempt."
  use Oban.Worker, queue: :bank, max_attempts: 3

  def perform(%Oban.Job{args: args} = job) do
    announce("start", job)
    Process.sleep(Map.get(args, "sleep", 0))

    case Enum.at(Map.get(args, "script", []), job.attempt - 1, "ok") do
      "ok" -> announce("done", job)
      "error" -> {:error, :boom}
      "snooze" -> {:snooze, 1}
      "wait" -> if System.os_time(:second) < args["until"], do: {:snooze, 2}, else: announce("done", job)
      "enqueue" -> Oban.insert(new(%{key: "child-of-" <> args["key"]}, max_attempts: 20))
    end
  end

  def backoff(%Oban.Job{}), do: 1

  def announce(event, job) do
    fields = %{
      event: event,
      key: job.args["key"],
      id: job.id,
      at: System.os_time(:millisecond) / 1000,
      inserted_at: DateTime.to_unix(job.inserted_at),
      attempt: job.attempt,
      max_attempts: job.max_attempts,
      priority: job.priority,
      tags: job.tags,
      padding: byte_size(job.args["padding"] || job.meta["padding"] || "")
    }

    IO.puts("<<" <> Jason.encode!(fields) <> ">>")
  end
end

defmodule Bank.Once do
  use Oban.Worker, queue: :bank, unique: [period: 3600]

  def perform(job), do: Bank.Charge.perform(job)
end

defmodule Bank.Slow do
  @moduledoc "Never ends in time."
  use Oban.Worker, queue: :bank_single, max_attempts: 1

  def perform(%Oban.Job{args: args} = job) do
    Bank.Charge.announce("start", job)

    case args["way"] do
      "port" -> Bank.Gateway.call(args["path"])
      "recursion" -> spin(0)
      "reduce" -> Enum.reduce(1..100_000_000_000, 0, &max/2)
      "comprehension" -> for n <- 1..100_000_000_000, n < 0, do: n
      "stream" -> [1] |> Stream.cycle() |> Enum.find(&(&1 < 0))
    end
  end

  def timeout(%Oban.Job{args: args}), do: Map.get(args, "timeout", 300)

  defp spin(n), do: spin(rem(n + 1, 7))
end
