defmodule MyApp.OJS.Move do
  @moduledoc "Moves a worker's scheduled and retryable jobs to OJS. Stopping it harms nothing."

  require Logger

  alias MyApp.OJS.{Moved, Queues, Remote}
  alias MyApp.OJS.{Routes, Rows}

  @batch 200
  @at_once 4
  # Jobs due sooner go by themselves, and Oban may be about to stage them.
  @soon 5
  # Seconds to wait for the requests of an interrupted run to end.
  @patience 40

  def run(worker, opts) do
    name = Routes.name(worker)
    instances = Rows.instances()

    cond do
      instances == [] ->
        {:error, "Oban is not running here; in a release, use `rpc`"}

      opts[:dry_run] ->
        IO.puts("#{name}: #{count(instances, name)} jobs would move")

      Routes.for_worker(name) != :ojs ->
        {:error, Enum.join(["#{name} is not routed to :ojs" | Routes.problems()], "; ")}

      bare = Enum.find(instances, &(not Rows.wrapped?(&1) and count([&1], name) > 0)) ->
        {:error, "#{name} is not moved: #{inspect(bare.name)} does not use the bridge's engine"}

      true ->
        with {:ok, facts} <- Remote.read(),
             Remote.store(facts),
             nil <- Remote.objection(name, nil),
             :ok <- settle(instances, @patience) do
          move(instances, name, count(instances, name))
        else
          {:error, why} -> {:error, "#{name} is not moved: #{why}"}
          objection -> {:error, "#{name} is not moved: #{objection}"}
        end
    end
  end

  defp settle(_instances, 0), do: {:error, "jobs that were moved before could not be checked"}

  defp settle(instances, patience) do
    if Enum.all?(instances, &(Moved.review_all(&1) == 0)) do
      :ok
    else
      Process.sleep(1_000)
      settle(instances, patience - 1)
    end
  end

  defp count(instances, name),
    do: Enum.sum(for conf <- instances, do: Enum.count(movable(conf, name)))

  defp movable(conf, name) do
    conf
    |> Rows.waiting(name)
    |> Stream.filter(&(DateTime.diff(&1.scheduled_at, DateTime.utc_now()) > @soon))
    |> Stream.reject(&(Moved.parked?(&1) or &1.meta["ojs_state"] == "sending"))
    |> Stream.reject(&Routes.pro_managed?/1)
  end

  defp move(instances, name, total) do
    IO.puts("#{name}: #{total} jobs to move")

    instances
    |> Stream.flat_map(fn conf -> Stream.map(movable(conf, name), &{conf, &1}) end)
    |> Stream.chunk_every(@batch)
    |> Enum.reduce_while({0, 0}, fn jobs, {moved, left} ->
      results =
        jobs
        |> Task.async_stream(&move_one/1, max_concurrency: @at_once, timeout: :infinity)
        |> Enum.reduce_while([], fn
          {:ok, {:error, why}}, _results -> {:halt, {:error, why}}
          {:ok, result}, results -> {:cont, [result | results]}
        end)

      with [_ | _] <- results do
        sent = Enum.count(results, &(&1 == :ok))
        IO.puts("#{name}: moved #{moved + sent} of #{total}")
        {:cont, {moved + sent, left + length(results) - sent}}
      else
        error -> {:halt, error}
      end
    end)
    |> case do
      {:error, why} -> {:error, "some jobs of #{name} were not sent (#{why}); run this again"}
      {_moved, 0} -> :ok
      {_moved, left} -> {:error, "#{left} jobs of #{name} stay on Oban; the log says why"}
    end
  end

  defp move_one({conf, job}) do
    with nil <- Remote.objection(job.worker, Queues.in_ojs(conf, job.queue)),
         :ok <- Moved.add(conf, job) do
      :ok
    else
      {:error, why} -> {:error, why}
      {:refused, why} -> stays(job, why)
      :changed -> stays(job, "it changed as it was being moved")
      objection -> stays(job, objection)
    end
  end

  defp stays(job, why) do
    Logger.error("OJS bridge: job #{job.id} of #{job.worker} stays on Oban: #{why}")
    :stays
  end
end
