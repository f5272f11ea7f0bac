defmodule MyApp.OJS.Relay do
  @moduledoc """
  Runs in place of a job's own worker, and sends the job to OJS.

  Servers run a job twice if they get its id twice. The id is therefore stored before the request,
  and the server is asked for it before every request, and before Oban may run the job after all.
  """

  use MyApp.OJS.Errand

  require Logger

  alias MyApp.OJS.{HTTP, Push, Routes, Rows, Wire}

  @doc "Gives a fetched job to the relay, if it needs it. Its row still names the real worker."
  def divert(job, conf) do
    if job.meta["ojs_state"] in ["moving", "sending"] or
         (job.meta["ojs_state"] != "kept" and routed?(conf, job)) do
      %{
        job
        | worker: inspect(__MODULE__),
          meta: Map.put(job.meta || %{}, "ojs_worker", job.worker)
      }
    else
      job
    end
  end

  def diverted?(job), do: job.worker == inspect(__MODULE__)

  @impl true
  def run(diverted) do
    {worker, meta} = Map.pop!(diverted.meta, "ojs_worker")
    job = %{diverted | worker: worker, meta: meta}

    # A row that was sent is here through `Oban.retry_job`, and is meant to run again.
    id = if meta["ojs_state"] == "sending", do: meta["ojs_id"], else: Wire.new_id()

    case HTTP.job(id) do
      {:ok, _job} -> sent(job, id)
      :missing -> if routed?(job.conf, job), do: push(job, id), else: leave(job, nil)
      {:error, why} -> {:error, why}
    end
  end

  defp routed?(conf, job), do: Routes.enabled?(conf) and Routes.for_job(job) == :ojs

  defp push(job, id) do
    true = Rows.mark(job.conf, job, %{"ojs_id" => id, "ojs_state" => "sending"})

    job
    |> Wire.body(if job.scheduled_at != job.inserted_at, do: job.scheduled_at)
    |> Wire.carry(%{"inserted_at" => Wire.time(job.inserted_at), "row" => job.id})
    |> Map.put("id", id)
    |> Push.run(Wire.rule(job))
    |> case do
      :ok ->
        sent(job, id)

      {:duplicate, holder} ->
        sent(job, holder)

      {:refused, why} ->
        Logger.error("OJS bridge: job #{job.id} of #{job.worker} stays on Oban: #{why}")
        leave(job, "kept")

      {:error, why} ->
        {:error, why}
    end
  end

  # One write for both, or a crash before Oban's own would look like `Oban.retry_job`.
  defp sent(job, id) do
    fields = [state: "completed", completed_at: DateTime.utc_now()]
    Rows.mark(job.conf, job, %{"ojs_id" => id, "ojs_state" => "sent"}, fields)
    :ok
  end

  # The next fetch gives the job to its own worker.
  defp leave(job, state) do
    Rows.mark(job.conf, job, %{"ojs_id" => nil, "ojs_state" => state})
    {:snooze, 1}
  end
end
