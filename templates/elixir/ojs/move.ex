defmodule MyApp.OJS.Move do
  @moduledoc """
  Moves a worker's scheduled and retryable jobs to OJS.

  It only lets Oban fetch them early. The relay then sends each like any other job, so there is
  no second way out of `oban_jobs`, and stopping this at any point harms nothing.
  """

  alias MyApp.OJS.{Routes, Rows}

  @batch 200
  # Jobs due sooner go by themselves, and Oban may be about to stage them.
  @soon 5
  @poll 200
  @patience div(30_000, @poll)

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

      true ->
        move(instances, name, count(instances, name))
    end
  end

  defp count(instances, name),
    do: Enum.sum(for conf <- instances, do: Enum.count(movable(conf, name)))

  defp movable(conf, name) do
    conf
    |> Rows.waiting(name)
    |> Stream.filter(&(DateTime.diff(&1.scheduled_at, DateTime.utc_now()) > @soon))
    |> Stream.reject(&Routes.pro_managed?/1)
  end

  defp move(instances, name, total) do
    IO.puts("#{name}: #{total} jobs to move")

    instances
    |> Stream.flat_map(fn conf ->
      conf |> movable(name) |> Stream.chunk_every(@batch) |> Stream.map(&{conf, &1})
    end)
    |> Enum.reduce_while({0, 0}, fn {conf, jobs}, {moved, refused} ->
      released = for job <- jobs, Rows.release(conf, job), do: job.id
      marks = conf |> await(released, @patience) |> Enum.frequencies_by(& &1.meta["ojs_state"])
      {sent, kept} = {marks["sent"] || 0, marks["kept"] || 0}
      IO.puts("#{name}: moved #{moved + sent} of #{total}")

      if Map.drop(marks, ["sent", "kept"]) == %{},
        do: {:cont, {moved + sent, refused + kept}},
        else: {:halt, :stuck}
    end)
    |> case do
      {_moved, 0} ->
        :ok

      {_moved, refused} ->
        {:error, "OJS refused #{refused} jobs, which stay on Oban; the log says why"}

      :stuck ->
        {:error,
         "some jobs were not sent, and keep their times; check that OJS is up, that their " <>
           "queue is running and that every node has the route, then run this again"}
    end
  end

  # Waits for as long as the queue keeps making progress.
  defp await(conf, ids, patience, left \\ nil) do
    jobs = Rows.with_ids(conf, ids)
    busy = Enum.count(jobs, &(&1.state in ["available", "executing"]))

    if busy == 0 or patience == 0 do
      jobs
    else
      Process.sleep(@poll)
      await(conf, ids, if(busy == left, do: patience - 1, else: @patience), busy)
    end
  end
end
