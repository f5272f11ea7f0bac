defmodule MyApp.OJS.Records do
  @moduledoc """
  What the bridge must remember through a crash, as rows in a queue that no node runs.

  A record's `worker` is the module that keeps it, and its `args` are what it says.
  """

  import Ecto.Query

  alias MyApp.OJS.Rows
  alias Oban.{Job, Repo}

  @queue "oban2ojs"

  def add(conf, keeper, args, fields) do
    changeset = Job.new(args, worker: keeper, queue: @queue, priority: 0)
    {:ok, record} = Repo.insert(conf, Ecto.Changeset.change(changeset, fields))
    record
  end

  def of(keeper, states) do
    where(Job, [j], j.state in ^states and j.queue == ^@queue and j.worker == ^inspect(keeper))
  end

  def about(query, id), do: where(query, [j], j.args["id"] == ^id)

  # With the priority, Oban's own index covers it.
  def before(query, time), do: where(query, [j], j.priority == 0 and j.scheduled_at < ^time)

  @doc "The ids of the rows that these records are about."
  def rows(conf, query), do: Repo.all(conf, select(query, [j], j.args["row"]))

  @doc "Moves a record on from its stage. Nil if someone else has moved or deleted it."
  def advance(conf, record, stage) do
    args = %{record.args | "stage" => stage}
    if Rows.set(conf, unchanged(record), args: args), do: %{record | args: args}
  end

  @doc "Keeps others from a record until the transaction ends. False if they came first."
  def lock(conf, record), do: Rows.set(conf, unchanged(record), args: record.args)

  @doc "Deletes a record. False if someone else has moved or deleted it."
  def close(conf, record), do: delete(conf, unchanged(record)) == 1

  def delete(conf, query), do: elem(Repo.delete_all(conf, query), 0)

  defp unchanged(%{id: id, args: %{"stage" => stage}}) do
    where(Job, [j], j.id == ^id and j.args["stage"] == ^stage)
  end
end
