defmodule MyApp.OJS.Relay do
  @moduledoc """
  Runs in place of a job's own worker, and sends the job to OJS.

  Servers run a job twice if they get its id twice. The id is therefore stored before the request,
  and the server is asked for it before another request, and before Oban may run the job after all.
  """

  use MyApp.OJS.Errand

  require Logger

  alias MyApp.OJS.{Cancel, HTTP, Link, Loan, Moved}
  alias MyApp.OJS.{Push, Queues, Remote, Routes}
  alias MyApp.OJS.{Rows, Server, Wire}

  @doc "Gives the relay those fetched jobs that need it. Their rows still name the real worker."
  def divert(jobs, conf) do
    unsettled = if Routes.enabled?(conf), do: Moved.unsettled(conf, jobs), else: []

    for job <- jobs do
      cond do
        job.id in unsettled -> diverted(job, %{"ojs_state" => "unsettled"})
        job.meta["ojs_state"] in ["moving", "sending"] -> diverted(job, %{})
        job.meta["ojs_state"] != "kept" and routed?(conf, job) -> diverted(job, %{})
        true -> job
      end
    end
  end

  def diverted?(job), do: job.worker == inspect(__MODULE__)

  @doc "Whether a row is to go to OJS. If only its route says so, the reason is logged."
  def routed?(conf, job) do
    with true <- Routes.enabled?(conf) and Routes.for_job(job) == :ojs do
      objection = Remote.objection(job.worker, Queues.in_ojs(conf, job.queue))
      if objection, do: Link.report(conf, "#{job.worker} stays on Oban: #{objection}")
      objection == nil
    end
  end

  @doc "The request for a row that has just been fetched."
  def body(job, id) do
    job
    |> Wire.body(if job.scheduled_at != job.inserted_at, do: job.scheduled_at)
    |> Wire.carry(%{"inserted_at" => Wire.time(job.inserted_at), "row" => job.id})
    |> Map.put("id", id)
  end

  @impl true
  def run(diverted) do
    {worker, meta} = Map.pop!(diverted.meta, "ojs_worker")
    job = %{diverted | worker: worker, meta: meta}

    case meta do
      %{"ojs_state" => "sending", "ojs_id" => id} -> resume(job, id)
      %{"ojs_state" => "moving"} -> leave(job, nil)
      %{"ojs_state" => "unsettled"} -> {:snooze, 1}
      # A row that was sent is here through `Oban.retry_job`, and is meant to run again.
      _ -> push(job, Wire.new_id())
    end
  end

  defp diverted(job, marks) do
    meta = Rows.with_marks(job.meta, Map.put(marks, "ojs_worker", job.worker))

    %{job | worker: inspect(__MODULE__), meta: meta}
  end

  defp resume(job, id) do
    with :missing <- Server.job(id) do
      cond do
        HTTP.in_flight?(Wire.made_at(id)) -> {:snooze, 5}
        DateTime.diff(job.scheduled_at, DateTime.utc_now()) > 1 -> leave(job, nil)
        true -> push(job, id)
      end
    else
      {:ok, _job} -> sent(job, id)
      {:error, why} -> {:error, why}
    end
  end

  defp push(job, id) do
    with {:ok, _facts} <- Remote.get(),
         true <- routed?(job.conf, job),
         true <- Loan.mark(job, %{"ojs_id" => id, "ojs_state" => "sending"}),
         :ok <- Push.run(body(job, id), Wire.rule(job)) do
      sent(job, id)
    else
      false ->
        leave(job, nil)

      {:duplicate, holder} ->
        sent(job, holder)

      {:refused, why} ->
        Logger.error("OJS bridge: job #{job.id} of #{job.worker} stays on Oban: #{why}")
        leave(job, "kept")

      {:error, why} ->
        # A rollback need not wait for a server that cannot have the job.
        if HTTP.unsent?(why), do: leave(job, nil)
        {:error, why}
    end
  end

  # One write for the mark and the state, or a crash between them would look like `retry_job`.
  defp sent(job, id) do
    if Loan.change(job, [attempt: job.attempt] ++ Rows.sent(job, id)) do
      :ok
    else
      row = Rows.get(job.conf, job.id)
      if row == nil or row.state == "cancelled", do: Cancel.add_ids(job.conf, job, [id])
      {:snooze, 1}
    end
  end

  # The next fetch decides afresh.
  defp leave(job, state) do
    Loan.mark(job, %{"ojs_id" => nil, "ojs_state" => state})
    {:snooze, 1}
  end
end
