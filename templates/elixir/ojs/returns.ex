defmodule MyApp.OJS.Returns do
  @moduledoc """
  Takes jobs from OJS back to Oban.

  An OJS worker hands back each job whose route is not `:ojs`, or whose handler is not ready, in a
  queue of returns. Every node reads those of the queues that it runs.
  """

  require Logger

  alias MyApp.OJS.{Instance, Link, Policies, Queues}
  alias MyApp.OJS.{Records, Remote, Rows, Server}
  alias MyApp.OJS.{Ticks, Unique, Wire}

  @batch 20
  @lease 30
  @week 7 * 24 * 60 * 60
  # Seconds for which a job counts as just inserted, so that Oban may still call it a duplicate.
  @fresh 30
  @revived ~w(args attempt errors max_attempts meta priority queue tags)a

  def round(conf, nil) do
    sources = Map.new(Queues.running(conf), fn {queue, _in_oban} -> {name(queue), queue} end)

    with true <- sources != %{} and Remote.known() != nil and not Link.down?(conf),
         {:ok, jobs} <- Server.fetch(conf, Map.keys(sources), @batch, @lease) do
      results = for job <- jobs, do: {take(conf, job, sources[job["queue"]]), job}
      for {:left, job} <- results, do: Server.requeue(job["id"])

      {nil, if(List.keymember?(results, :taken, 0), do: 0, else: 1_000)}
    else
      _not_now -> {nil, 1_000}
    end
  end

  @doc "The queue in which the jobs of an OJS queue are handed back."
  def name(queue), do: Wire.own_name("returns", [queue])

  @doc """
  Takes a fetched job of the OJS queue `queue`, or of its returns, if it belongs on Oban.

  Gives `:taken`, `:left`, or `:failed` for a job that comes again when its lease runs out.
  """
  def take(conf, %{"id" => id} = fetched, queue) do
    {job, handed_back?} =
      case fetched do
        %{"type" => "oban2ojs.return", "args" => [job]} -> {job, true}
        job -> {job, job["queue"] == name(queue)}
      end

    with %{} = policy <- Policies.for_type(job["type"]),
         true <- handed_back? or not Remote.wanted?(policy.worker, queue),
         :ok <- if(sent_again?(fetched), do: :dropped, else: :ok),
         {:ok, job} <- Server.with_meta(job),
         true <- Instance.owns?(conf, Wire.tick(job) || Wire.carried(job)),
         {:ok, job} <- if(Wire.tick(job), do: Ticks.claim(job), else: {:ok, job}),
         :ok <- store(conf, job, policy, queue),
         {:ok, _reply} <- Server.acknowledge(id) do
      Records.delete(conf, receipt(job["id"]))
      :taken
    else
      :dropped -> if match?({:ok, _reply}, Server.acknowledge(id)), do: :taken, else: :failed
      {:error, why} -> failed(id, why)
      _not_ours -> :left
    end
  rescue
    # One job must not hold up the rest of its batch.
    error -> failed(id, Exception.message(error))
  end

  @doc "Cancels a job that was handed back, whether or not it has reached Oban yet."
  def cancel(conf, %{"id" => id} = job) do
    if policy = Policies.for_type(job["type"]) do
      add_receipt(conf, id)
      Oban.cancel_all_jobs(conf.name, Rows.returned(policy.worker, id))
    end
  end

  # A request that arrives late revives a finished job on the Redis server.
  defp sent_again?(job) do
    Remote.known().backend == "redis" and (job["completed_at"] || job["cancelled_at"]) != nil
  end

  defp store(conf, job, policy, queue) do
    cond do
      not Wire.plain?(job) ->
        :left

      Rows.any?(conf, receipt(job["id"])) ->
        :ok

      Rows.any?(conf, Rows.returned(policy.worker, job["id"])) ->
        :ok

      true ->
        queue = Wire.carried(job)["queue"] || Queues.in_oban(conf, queue, policy)
        changeset = changeset(policy, queue, job)

        Rows.transaction(conf, fn ->
          with :ok <- if(revive(conf, job, changeset), do: :ok, else: insert(conf, changeset)),
               do: add_receipt(conf, job["id"])
        end)
    end
  end

  # The row may be pruned before a job whose acknowledgement was lost comes again. The receipt
  # goes once the server has answered, or else to the Pruner in a week.
  defp add_receipt(conf, id) do
    time = DateTime.add(DateTime.utc_now(), @week)
    fields = [completed_at: time, scheduled_at: time, state: "completed"]
    Records.add(conf, __MODULE__, %{"id" => id}, fields)
    :ok
  end

  defp receipt(id), do: __MODULE__ |> Records.of(["completed"]) |> Records.about(id)

  # In its own row, a job keeps the id that the application may have stored.
  defp revive(conf, job, changeset) do
    carried = Wire.carried(job)

    with %{state: "completed"} = row <- carried["row"] && Rows.get(conf, carried["row"]),
         true <- row.meta["ojs_id"] == (carried["id"] || job["id"]),
         {:ok, new} <- Ecto.Changeset.apply_action(changeset, :insert) do
      fields = [completed_at: nil, scheduled_at: DateTime.utc_now(), state: "available"]
      Rows.change(conf, row, fields ++ Map.to_list(Map.take(new, @revived)))
    else
      _gone -> false
    end
  end

  defp insert(conf, changeset) do
    case Oban.insert(conf.name, changeset) do
      {:ok, %{id: nil}} -> {:error, "its duplicate is in a transaction that may yet roll back"}
      {:ok, _row} -> :ok
      {:error, reason} -> {:error, inspect(with %{errors: errors} <- reason, do: errors)}
    end
  end

  defp failed(id, why) do
    Logger.error("OJS bridge: job #{id} is not back on Oban yet: #{why}")
    :failed
  end

  defp changeset(policy, queue, job) do
    {args, options} = Wire.to_oban(job)
    marks = %{"ojs_returned" => job["id"], "ojs_state" => "kept"}
    options = Keyword.update!(options, :meta, &Map.merge(&1, marks))
    changeset = Oban.Job.new(args, [worker: policy.worker, queue: queue] ++ options)

    # Uniqueness is decided once. A job that came from a row, or has run or waited, is past that.
    carried = Wire.carried(job)
    age = DateTime.diff(DateTime.utc_now(), options[:inserted_at])

    with %{} = rule <- Map.get(carried, "unique", policy.unique),
         false <- Map.has_key?(carried, "row") or Map.has_key?(carried, "id"),
         0 <- options[:attempt],
         true <- age < @fresh or Map.has_key?(carried, "tick") do
      Ecto.Changeset.put_change(changeset, :unique, Unique.to_oban(rule))
    else
      _ -> changeset
    end
  end
end
