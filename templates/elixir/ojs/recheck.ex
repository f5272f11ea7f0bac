defmodule MyApp.OJS.Recheck do
  @moduledoc """
  Looks again at an insert that Oban called a duplicate of a row that was sent.

  That row is `completed` whatever became of its job. If OJS has cancelled or discarded the job,
  Oban would have taken the new one, so it is inserted after all.
  """

  use MyApp.OJS.Errand

  alias MyApp.OJS.{Loan, Rows, Server, Unique}

  @options ~w(attempt max_attempts meta priority queue scheduled_at tags worker)a

  def add(conf, holder, %{changes: %{unique: unique} = changes}) do
    if Enum.any?([:executing, :cancelled, :discarded], &(&1 not in unique.states)) do
      Rows.add_errand(conf, __MODULE__, holder, %{
        "args" => changes.args,
        "holder" => holder.id,
        "id" => holder.meta["ojs_id"],
        "options" => Map.take(changes, @options),
        "rule" => Unique.rule(unique)
      })
    end
  end

  @impl true
  def run(%{args: args, conf: conf} = errand) do
    case Server.current(args["id"]) do
      {:ok, %{"state" => state}} ->
        # With the errand's own end, or a crash would repeat the insert.
        Rows.transaction(conf, fn ->
          ended? = Loan.change(errand, state: "completed", completed_at: DateTime.utc_now())
          if ended? and state not in args["rule"]["states"], do: insert(conf, args, state)
          if ended?, do: :ok, else: {:snooze, 1}
        end)

      # The server has forgotten the job, so the row is all there is to go by.
      :missing ->
        :ok

      {:error, why} ->
        {:error, why}
    end
  end

  defp insert(conf, args, state) do
    options = for key <- @options, value = args["options"][to_string(key)], do: {key, value}
    changeset = Oban.Job.new(args["args"], options)

    changeset =
      if Unique.finished?(state) do
        # The holder then blocks no longer, and several of these still give one job.
        Rows.finish(conf, args["holder"], state)
        Ecto.Changeset.put_change(changeset, :unique, Unique.to_oban(args["rule"]))
      else
        changeset
      end

    {:ok, _job} = Oban.insert(conf.name, changeset)
  end
end
