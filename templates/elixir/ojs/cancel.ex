defmodule MyApp.OJS.Cancel do
  @moduledoc "Cancels in OJS the jobs of rows that are cancelled or deleted after they were sent."

  # A short wait, since the job may be about to run.
  use MyApp.OJS.Errand, after_failure: 2

  alias MyApp.OJS.{HTTP, Returns, Rows, Server}
  alias MyApp.OJS.Wire

  @batch 20

  def add(conf, queryable) do
    conf
    |> Rows.in_ojs(queryable)
    |> Stream.chunk_every(@batch)
    |> Enum.each(fn jobs -> add_ids(conf, hd(jobs), Enum.map(jobs, & &1.meta["ojs_id"])) end)
  end

  def add_ids(conf, job, ids), do: Rows.add_errand(conf, __MODULE__, job, %{"ids" => ids})

  @impl true
  def run(%{args: %{"ids" => ids}, conf: conf}) do
    results = Enum.map(ids, &cancel(conf, &1))

    Enum.find(results, :ok, &(&1 != :ok))
  end

  defp cancel(conf, id) do
    with {:ok, job} <- Server.current(id), {:ok, job} <- Server.cancel(job) do
      if job["result"] == %{"oban2ojs" => %{"returned" => true}}, do: Returns.cancel(conf, job)
      :ok
    else
      :missing -> if HTTP.in_flight?(Wire.made_at(id)), do: {:snooze, 1}, else: :ok
      {:error, why} -> {:error, why}
    end
  end
end
