defmodule MyApp.OJS.Moved do
  @moduledoc """
  Jobs that wait in OJS while their rows go on waiting in `oban_jobs`.

  The row keeps its state, so Oban's `unique`, `replace` and queries treat it as before. Only its
  time is *parked* a thousand years on, where no node fetches it, with or without the bridge.

  A record says what was sent. While the two agree the OJS job stands, and the row completes when
  its real time comes. If the row is changed or deleted by any means, or its route is taken back,
  the OJS job is cancelled and the row gets its time again.
  """

  require Logger

  alias MyApp.OJS.{Cancel, Codec, HTTP, Link}
  alias MyApp.OJS.{Policies, Push, Records, Relay}
  alias MyApp.OJS.{Rows, Server, Wire}

  @day 24 * 60 * 60
  @parking 365_242 * @day
  # Jobs due within this many seconds are reviewed in every round, and the others by turns.
  @near 120

  def parked?(job), do: DateTime.diff(job.scheduled_at, DateTime.utc_now()) > div(@parking, 2)

  @doc "A row with its real time."
  def unparked(%{scheduled_at: %DateTime{} = time} = job) do
    if parked?(job), do: %{job | scheduled_at: DateTime.add(time, -@parking)}, else: job
  end

  def unparked(job), do: job

  @doc "Sends a waiting row's job. Gives `:ok`, `:changed`, `{:refused, why}` or `{:error, why}`."
  def add(conf, job) do
    parked = %{job | scheduled_at: DateTime.add(job.scheduled_at, @parking)}
    id = Wire.new_id()
    args = %{"digest" => digest(parked), "id" => id, "queue" => job.queue, "row" => job.id}
    args = Map.put(args, "stage", "sending")
    fields = [inserted_at: DateTime.utc_now(), scheduled_at: parked.scheduled_at]

    record =
      Rows.transaction(conf, fn ->
        Rows.change(conf, job, scheduled_at: parked.scheduled_at) &&
          Records.add(conf, __MODULE__, args, [state: "scheduled"] ++ fields)
      end)

    case record && push(%{job | attempt: job.attempt + 1, conf: conf}, id) do
      false ->
        :changed

      :ok ->
        # Another node may have confirmed the record, or given up on it.
        if Records.advance(conf, record, "sent") || stands?(conf, record) do
          :ok
        else
          Cancel.add_ids(conf, job, [id])
          :changed
        end

      {:duplicate, holder} ->
        complete(conf, record, parked, holder)

      {:refused, why} ->
        give_back(conf, record)
        {:refused, why}

      {:error, why} ->
        {:error, why}
    end
  end

  @doc "Gives every parked row its time again, which takes its job back from OJS."
  def unpark_all(conf) do
    for records <- conf |> Rows.stream(records()) |> Stream.chunk_every(500),
        {_record, %{} = row} <- with_rows(conf, records),
        do: unpark(conf, row)
  end

  @doc """
  The ids of those fetched rows whose job may be about to run in OJS as well.

  Such a row was given a new time, and must wait until its record is settled.
  """
  def unsettled(_conf, []), do: []

  def unsettled(conf, jobs) do
    ids = MapSet.new(jobs, & &1.id)

    Enum.filter(Records.rows(conf, near()), &(&1 in ids))
  end

  @doc "Reviews every record. Gives how many could not be settled yet."
  def review_all(conf), do: review_each(conf, Rows.stream(conf, records()))

  @doc "One round, which goes on from the record with the id `last`."
  def round(conf, last) do
    page = Rows.page(conf, records(), last || 0)

    if page != [] or last != nil,
      do: review_each(conf, Stream.concat(Rows.stream(conf, near()), page))

    {if(page != [], do: List.last(page).id), if(page == [] and last, do: 0, else: 1_000)}
  end

  # A row that never had Oban's check, or had it before the route, is no duplicate of anything.
  # It still blocks later jobs, so it takes its worker's key if that is free.
  defp push(job, id) do
    own = Policies.for_worker(job.worker).unique

    if job.meta["ojs_unique"] || own == nil do
      Push.run(Relay.body(job, id), Wire.rule(job))
    else
      keyed = %{job | meta: Rows.with_marks(job.meta, %{"ojs_unique" => own})}
      body = Relay.body(keyed, id)
      with {:duplicate, _holder} <- Push.run(body, Wire.rule(keyed)), do: Push.run(body, nil)
    end
  end

  defp stands?(conf, record) do
    match?(%{args: %{"stage" => "sent"}}, Rows.get(conf, record.id))
  end

  # A node without the bridge may have cancelled a record along with other jobs.
  defp records, do: Records.of(__MODULE__, ~w(scheduled cancelled))

  defp near, do: Records.before(records(), DateTime.add(DateTime.utc_now(), @parking + @near))

  defp with_rows(conf, records) do
    query = Rows.with_ids(Enum.map(records, & &1.args["row"]))
    rows = Map.new(Rows.stream(conf, query), &{&1.id, &1})

    Enum.map(records, &{&1, rows[&1.args["row"]]})
  end

  defp review_each(conf, records) do
    records
    |> Stream.uniq_by(& &1.id)
    |> Stream.chunk_every(500)
    |> Stream.flat_map(&with_rows(conf, &1))
    |> Enum.count(fn {record, row} -> review(conf, record, row) != :ok end)
  end

  defp review(conf, %{args: %{"stage" => "sent"} = args} = record, row) do
    cond do
      not (as_sent?(row, args) and Relay.routed?(conf, row)) ->
        # First the record, so that no other node completes the row of a cancelled job.
        if recalled = Records.advance(conf, record, "recalled"), do: review(conf, recalled, row)

      overdue(record) > 0 ->
        complete(conf, record, row, args["id"])

      true ->
        :ok
    end
  end

  defp review(conf, record, row) do
    with false <- Link.down?(conf),
         do: settle(conf, record, row, Server.current(record.args["id"]))
  end

  defp settle(_conf, _record, _row, {:error, why}), do: {:error, why}

  defp settle(conf, %{args: %{"stage" => "sending"}} = record, row, {:ok, _job}) do
    if sent = Records.advance(conf, record, "sent"), do: review(conf, sent, row)
  end

  defp settle(conf, %{args: args} = record, row, :missing) do
    cond do
      args["stage"] == "sending" and HTTP.in_flight?(record.inserted_at) -> :in_flight
      # The PostgreSQL server deletes a job a week after it has run.
      args["stage"] == "recalled" and overdue(record) > 7 * @day -> ran(conf, record, row)
      true -> give_back(conf, record)
    end
  end

  defp settle(conf, record, row, {:ok, job}) do
    # A job that has begun is stopped only if its row was cancelled or deleted.
    with {:ok, job} <- if(alive?(row) and begun?(job), do: {:ok, job}, else: Server.cancel(job)) do
      if begun?(job), do: ran(conf, record, row), else: give_back(conf, record)
    end
  end

  defp ran(conf, record, row) do
    if alive?(row) do
      complete(conf, record, row, record.args["id"])
    else
      # A worker may have handed it back.
      Cancel.add_ids(conf, %{queue: record.args["queue"]}, [record.args["id"]])
      give_back(conf, record)
    end
  end

  defp complete(conf, record, row, id) do
    fields = [scheduled_at: unparked(row).scheduled_at] ++ Rows.sent(row, id)

    # If the row is fetched, or changes at this very moment, the record stays for the next round.
    Rows.transaction(conf, fn ->
      with true <- row.state != "executing" and Records.lock(conf, record),
           true <- row.state == "completed" or Rows.change(conf, row, fields),
           do: Records.close(conf, record)
    end)

    :ok
  end

  defp give_back(conf, record) do
    Rows.transaction(conf, fn ->
      with true <- Records.close(conf, record), %{} = row <- Rows.get(conf, record.args["row"]) do
        if Rows.waiting?(row) do
          Logger.info("OJS bridge: job #{row.id} of #{row.worker} waits on Oban again")
        end

        unpark(conf, row)
      end
    end)

    :ok
  end

  defp unpark(conf, row) do
    if parked?(row), do: Rows.reschedule(conf, row, unparked(row).scheduled_at)
  end

  defp as_sent?(row, args),
    do: row != nil and Rows.waiting?(row) and digest(row) == args["digest"]

  defp alive?(row), do: row != nil and row.state not in ~w(cancelled discarded)

  defp begun?(job) do
    job["started_at"] != nil or job["errors"] not in [nil, []] or
      job["state"] in ~w(active completed discarded) or Wire.carried(job)["id"] != nil
  end

  defp overdue(record), do: DateTime.diff(DateTime.utc_now(), unparked(record).scheduled_at)

  defp digest(row) do
    fields = [row.args, Wire.unmarked(row.meta), row.max_attempts, row.priority, row.queue]

    Codec.digest([row.tags, Wire.time(row.scheduled_at), row.worker | fields])
  end
end
