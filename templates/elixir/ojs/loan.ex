defmodule MyApp.OJS.Loan do
  @moduledoc """
  A row that Oban has fetched for the relay or another errand, and not for the job's own worker.

  That is no attempt of the job, so the transaction of the fetch gives the attempt back. If the
  node dies, the row loses nothing, and any other node frees it a minute later.
  """

  import Ecto.Query

  alias MyApp.OJS.Rows
  alias Oban.{Job, Repo}

  # It goes in `attempted_by`, which every engine overwrites when it next fetches the row.
  @tag "ojs-bridge"
  # Longer than an errand may run, with its last request.
  @overdue 60

  def take(_conf, []), do: :ok

  def take(conf, [job | _] = jobs) do
    query = Rows.with_ids(Enum.map(jobs, & &1.id))
    by = (job.attempted_by || []) ++ [@tag]

    Repo.update_all(conf, query, inc: [attempt: -1], set: [attempted_by: by])
  end

  @doc "Sets `fields` of the row. False if it was cancelled or freed in the meantime."
  def change(job, fields), do: Rows.set(job.conf, held(job), fields)

  def mark(job, marks), do: change(job, meta: Rows.with_marks(job.meta, marks))

  @doc """
  Ends the loan with Oban's `snooze`, and undoes all that it does except to set a time.

  One version of Oban adds an attempt, and another writes back the meta that it is given.
  """
  def put_back(conf, job, seconds, snooze) do
    Rows.transaction(conf, fn ->
      with true <- Rows.set(conf, held(job), attempt: job.attempt) do
        row = Rows.get(conf, job.id)
        # An earlier bridge made jobs available before their time.
        early = DateTime.diff(row.scheduled_at, DateTime.utc_now())
        snooze.(%{job | meta: row.meta || %{}}, max(seconds, early))

        fields = [attempt: job.attempt - 1, max_attempts: row.max_attempts, meta: row.meta]
        fields = if early > 0, do: [scheduled_at: row.scheduled_at] ++ fields, else: fields
        Rows.set(conf, where(Job, id: ^job.id, state: "scheduled"), fields)
      end
    end)

    :ok
  end

  @doc "Calls Oban's `complete` for a row that was sent, unless its job has come back to it since."
  def close(conf, job, complete) do
    query = where(Job, id: ^job.id, state: "completed", attempted_at: ^job.attempted_at)

    Rows.transaction(conf, fn -> Rows.set(conf, query, state: "completed") && complete.() end)

    :ok
  end

  @doc "Frees the rows of nodes that died."
  def free_overdue(conf) do
    since = DateTime.add(DateTime.utc_now(), -@overdue)

    query =
      Job
      |> where([j], j.state == "executing" and j.attempted_at < ^since)
      |> select([j], map(j, [:id, :attempt, :attempted_at, :attempted_by, :meta]))

    for row <- Repo.all(conf, query), attempt = unspent(row) do
      Rows.set(conf, held(row), state: "available", attempt: attempt)
    end
  end

  defp unspent(row) do
    cond do
      @tag in (row.attempted_by || []) -> row.attempt
      # An earlier bridge did not give the attempt back.
      row.meta["ojs_state"] == "sending" -> max(row.attempt - 1, 0)
      true -> nil
    end
  end

  defp held(job), do: where(Job, id: ^job.id, state: "executing", attempted_at: ^job.attempted_at)
end
