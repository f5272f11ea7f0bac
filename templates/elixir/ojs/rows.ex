defmodule MyApp.OJS.Rows do
  @moduledoc """
  Everything that the bridge reads and writes in `oban_jobs`.

  It keeps its place in a row's `meta`. `"ojs_id"` is the job's id in OJS, and `"ojs_state"` is:

    * `"moving"` - fetched before its time, to wait in OJS instead.
    * `"sending"` - OJS may have the job, so Oban must not run it without asking.
    * `"sent"` - OJS has it.
    * `"kept"` - OJS refused it or handed it back, so it runs on Oban whatever the route.
  """

  import Ecto.Query

  alias Oban.{Job, Repo}

  @waiting ~w(scheduled retryable)
  @page 500

  @doc "The running Oban instances, one for each table of jobs."
  def instances do
    Oban.Registry
    |> Registry.select([{{:_, :_, :"$1"}, [], [:"$1"]}])
    |> Enum.filter(&match?(%{__struct__: Oban.Config}, &1))
    |> Enum.uniq_by(&{&1.repo, &1.prefix})
  end

  @doc "Adds a job for one of the bridge's own workers, at the head of `job`'s queue."
  def add_errand(conf, worker, job, args) do
    changeset = Job.new(args, worker: worker, queue: job.queue, priority: 0)
    {:ok, _errand} = Repo.insert(conf, changeset)
    :ok
  end

  @doc "Merges `marks` into the row's meta, where `nil` removes one, and sets other `fields`."
  def mark(conf, job, marks, fields \\ []) do
    set(conf, query(job), [meta: with_marks(job.meta, marks)] ++ fields)
  end

  @doc "Gives back the attempt that a snooze took, and the time of a job that is not due yet."
  def undo_snooze(conf, job) do
    fields = [attempt: job.attempt - 1, max_attempts: job.max_attempts]
    fields = if early?(job), do: [scheduled_at: job.scheduled_at] ++ fields, else: fields
    query = where(Job, [j], j.id == ^job.id and j.attempt == ^job.attempt)

    set(conf, where(query, [j], j.state in ["scheduled", "available"]), fields)
  end

  @doc "Gives a row that was sent the state in which its job ended."
  def finish(conf, id, state) do
    ended = %{"cancelled" => :cancelled_at, "discarded" => :discarded_at}[state] || :completed_at
    query = where(Job, id: ^id, state: "completed")

    set(conf, query, [{ended, DateTime.utc_now()}, state: state])
  end

  @doc "Lets Oban fetch a waiting job now, unless the row has changed since it was read."
  def release(conf, job) do
    marks = if job.meta["ojs_state"] == "sending", do: %{}, else: %{"ojs_state" => "moving"}

    query =
      Job
      |> where([j], j.id == ^job.id and j.state in ^@waiting)
      |> where([j], j.attempt == ^job.attempt and j.scheduled_at == ^job.scheduled_at)

    set(conf, query, state: "available", meta: with_marks(job.meta, marks))
  end

  @doc "A worker's scheduled and retryable jobs."
  def waiting(conf, worker), do: stream(conf, where(of(worker), [j], j.state in ^@waiting))

  @doc "The rows of `worker` whose args name `subject` as their worker."
  def about(conf, worker, subject) do
    conf |> stream(of(worker)) |> Stream.filter(&(&1.args["worker"] == subject))
  end

  def query(job), do: where(Job, id: ^job.id)

  def with_ids(conf, ids), do: Repo.all(conf, where(Job, [j], j.id in ^ids))

  @doc "The rows that `queryable` selects and that OJS has, or may have, a job for."
  def in_ojs(conf, queryable) do
    selected = queryable |> exclude(:select) |> select([j], j.id)

    query =
      Job
      |> where([j], j.id in subquery(selected))
      |> where([j], j.meta["ojs_state"] == "sent" or j.meta["ojs_state"] == "sending")

    stream(conf, query)
  end

  @doc "Whether the OJS job with this id has been handed back before."
  def returned?(conf, worker, id) do
    query = of(worker) |> where([j], j.meta["ojs_returned"] == ^id) |> limit(1)

    Repo.all(conf, query) != []
  end

  defp early?(job), do: DateTime.compare(job.scheduled_at, DateTime.utc_now()) == :gt

  defp of(worker), do: where(Job, worker: ^worker)

  defp stream(conf, query) do
    Stream.unfold(0, fn last ->
      page = query |> where([j], j.id > ^last) |> order_by(:id) |> limit(^@page)

      case Repo.all(conf, page) do
        [] -> nil
        jobs -> {jobs, List.last(jobs).id}
      end
    end)
    |> Stream.concat()
  end

  defp set(conf, query, fields) do
    {count, _rows} = Repo.update_all(conf, query, set: fields)
    count == 1
  end

  defp with_marks(meta, marks) do
    removed = for {key, nil} <- marks, do: key

    (meta || %{}) |> Map.merge(marks) |> Map.drop(removed)
  end
end
