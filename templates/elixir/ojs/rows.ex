defmodule MyApp.OJS.Rows do
  @moduledoc """
  What the bridge reads and writes in the application's rows of `oban_jobs`.

  It keeps its place in a row's `meta`. `"ojs_id"` is the job's id in OJS, and `"ojs_state"` is:

    * `"sending"` - OJS may have the job, so Oban must not run it without asking.
    * `"sent"` - OJS has it.
    * `"kept"` - OJS refused it or handed it back, so it runs on Oban whatever the route.
    * `"moving"` - an earlier bridge let Oban fetch it before its time.
  """

  import Ecto.Query

  alias Oban.{Job, Repo}

  @waiting ~w(scheduled retryable)
  @page 500

  @doc "The running Oban instances, one for each table of jobs."
  def instances, do: Enum.uniq_by(configs(), &{&1.repo, &1.prefix})

  @doc "The configuration of every running instance. Those with the bridge's engine come first."
  def configs do
    Oban.Registry
    |> Registry.select([{{:_, :_, :"$1"}, [], [:"$1"]}])
    |> Enum.filter(&match?(%{__struct__: Oban.Config}, &1))
    |> Enum.sort_by(&(not wrapped?(&1)))
  end

  def wrapped?(conf), do: function_exported?(conf.engine, :wraps, 0)

  def transaction(conf, fun) do
    {:ok, result} = Repo.transaction(conf, fun)
    result
  end

  @doc "Adds a job for one of the bridge's own workers, at the head of `job`'s queue."
  def add_errand(conf, worker, job, args) do
    changeset = Job.new(args, worker: worker, queue: job.queue, priority: 0)
    {:ok, _errand} = Repo.insert(conf, changeset)
    :ok
  end

  @doc "Gives a row that was sent the state in which its job ended."
  def finish(conf, id, state) do
    ended = %{"cancelled" => :cancelled_at, "discarded" => :discarded_at}[state] || :completed_at
    query = where(Job, id: ^id, state: "completed")

    set(conf, query, [{ended, DateTime.utc_now()}, state: state])
  end

  @doc "The fields of a row whose job OJS has under this id."
  def sent(job, id) do
    meta = with_marks(job.meta, %{"ojs_id" => id, "ojs_state" => "sent"})

    [state: "completed", completed_at: DateTime.utc_now(), meta: meta]
  end

  @doc "Sets `fields`, unless the row has changed its state or time since it was read."
  def change(conf, job, fields) do
    query = where(Job, id: ^job.id, state: ^job.state, scheduled_at: ^job.scheduled_at)

    set(conf, query, fields)
  end

  @doc "Gives a row another time, unless someone else has since it was read."
  def reschedule(conf, job, time) do
    set(conf, where(Job, id: ^job.id, scheduled_at: ^job.scheduled_at), scheduled_at: time)
  end

  def waiting?(job), do: job.state in @waiting

  @doc "A worker's scheduled and retryable jobs."
  def waiting(conf, worker), do: stream(conf, where(of(worker), [j], j.state in ^@waiting))

  @doc "The rows of `worker` whose args name `subject` as their worker."
  def about(conf, worker, subject) do
    conf |> stream(of(worker)) |> Stream.filter(&(&1.args["worker"] == subject))
  end

  def with_ids(ids), do: where(Job, [j], j.id in ^ids)

  def get(conf, id), do: List.first(Repo.all(conf, with_ids([id])))

  @doc "The rows that `queryable` selects and that OJS has, or may have, a job for."
  def in_ojs(conf, queryable) do
    selected = queryable |> exclude(:select) |> select([j], j.id)

    query =
      Job
      |> where([j], j.id in subquery(selected))
      |> where([j], j.meta["ojs_state"] == "sent" or j.meta["ojs_state"] == "sending")

    stream(conf, query)
  end

  @doc "The rows that the OJS job with this id became when it was handed back."
  def returned(worker, id), do: where(of(worker), [j], j.meta["ojs_returned"] == ^id)

  def without(queryable, workers), do: where(queryable, [j], j.worker not in ^workers)

  def deletable(queryable), do: where(queryable, [j], j.state != "executing")

  def any?(conf, query), do: Repo.all(conf, limit(query, 1)) != []

  @doc "The next rows of `query` after the id `last`."
  def page(conf, query, last) do
    Repo.all(conf, query |> where([j], j.id > ^last) |> order_by(:id) |> limit(^@page))
  end

  def stream(conf, query) do
    Stream.unfold(0, fn last ->
      case page(conf, query, last) do
        [] -> nil
        jobs -> {jobs, List.last(jobs).id}
      end
    end)
    |> Stream.concat()
  end

  @doc "Updates the one row that `query` selects. False if there is none."
  def set(conf, query, fields) do
    {count, _rows} = Repo.update_all(conf, query, set: fields)
    count == 1
  end

  @doc "Merges `marks` into a row's meta, where `nil` removes one."
  def with_marks(meta, marks) do
    removed = for {key, nil} <- marks, do: key

    (meta || %{}) |> Map.merge(marks) |> Map.drop(removed)
  end

  defp of(worker), do: where(Job, worker: ^worker)
end
