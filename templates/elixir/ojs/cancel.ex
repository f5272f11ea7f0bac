defmodule MyApp.OJS.Cancel do
  @moduledoc "Cancels in OJS the jobs of rows that `Oban.cancel_job` finds already sent."

  use MyApp.OJS.Errand

  alias MyApp.OJS.{HTTP, Push, Rows, Unique}

  def add(conf, queryable) do
    conf
    |> Rows.in_ojs(queryable)
    |> Stream.chunk_every(100)
    |> Enum.each(fn jobs ->
      Rows.add_errand(conf, __MODULE__, hd(jobs), %{"ids" => Enum.map(jobs, & &1.meta["ojs_id"])})
    end)
  end

  @impl true
  def run(%{args: %{"ids" => ids}}) do
    ids |> Stream.map(&cancel/1) |> Enum.find(:ok, &(&1 != :ok))
  end

  defp cancel(id) do
    case Push.current(id) do
      {:ok, job} -> if Unique.finished?(job["state"]), do: :ok, else: delete(job["id"])
      :missing -> :ok
      {:error, why} -> {:error, why}
    end
  end

  defp delete(id) do
    case HTTP.request(:delete, "/v1/jobs/" <> id) do
      {:ok, 200, _job} -> :ok
      reply -> HTTP.failure(reply)
    end
  end
end
