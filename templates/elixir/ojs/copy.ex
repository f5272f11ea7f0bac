defmodule MyApp.OJS.Copy do
  @moduledoc """
  Sends OJS a copy of a job that Oban has run, for the routes `:dual_write` and `:shadow`.

  Copies have a queue of their own, so no worker can take one for a real job. After a shadow copy
  is sent its row stays for a week, out of the Pruner's reach, as the record of Oban's outcome.
  """

  use MyApp.OJS.Errand

  require Logger

  alias MyApp.OJS.{Loan, Push, Routes, Rows, Server}
  alias MyApp.OJS.Wire

  @week 7 * 24 * 60 * 60

  @doc "Called when an attempt has ended. Only a job's first is copied."
  def add(conf, %{attempt: 1} = job, outcome) do
    route = Routes.enabled?(conf) && Routes.for_job(job)

    if route in [:dual_write, :shadow] do
      Rows.add_errand(conf, __MODULE__, job, %{
        "body" => body(job, route),
        "id" => Wire.new_id(),
        "job" => job.id,
        "last_attempt" => job.max_attempts == 1,
        "outcome" => if(route == :shadow, do: outcome),
        "worker" => job.worker
      })
    end
  rescue
    # The real job's outcome is recorded, and must not fail over its copy.
    error -> Logger.error("OJS bridge: no copy of job #{job.id}: #{Exception.message(error)}")
  end

  def add(_conf, _job, _outcome), do: nil

  @impl true
  def run(%{args: %{"body" => body, "id" => id}} = errand) do
    # A copy changes nothing, but a second one would take the place of the first one's result.
    sent? = errand.scheduled_at != errand.inserted_at and Server.shows?(id)

    case if(sent?, do: :ok, else: Push.run(Map.put(body, "id", id), nil)) do
      :ok ->
        done(errand)

      {:refused, why} ->
        Logger.error("OJS bridge: the copy of job #{errand.args["job"]} was refused: #{why}")
        done(errand)

      {:error, why} ->
        {:error, why}
    end
  end

  def run(_record), do: :ok

  defp done(%{args: %{"outcome" => nil}}), do: :ok

  defp done(errand) do
    Loan.change(errand, args: Map.delete(errand.args, "body"))
    {:snooze, @week}
  end

  defp body(job, route) do
    body = Wire.body(%{job | meta: Map.delete(job.meta || %{}, "ojs_unique")})

    body
    |> put_in(["options", "queue"], Wire.own_name("copies"))
    |> Wire.carry(%{
      "copy" => %{"queue" => body["options"]["queue"], "route" => to_string(route)},
      "inserted_at" => Wire.time(job.inserted_at)
    })
  end
end
