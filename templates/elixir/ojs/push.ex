defmodule MyApp.OJS.Push do
  @moduledoc """
  Enqueues one job in OJS.

  Servers match unique jobs more widely than Oban does, so the job that they call a duplicate is
  held to Oban's own rule. In doubt the new job runs.
  """

  alias MyApp.OJS.{HTTP, Policies, Unique, Wire}

  # Seconds for which the holder's state now is taken for its state at the insert.
  @prompt 5

  @doc """
  Gives `:ok`, `{:duplicate, id}`, `{:refused, why}` if the server will never take the job, or
  `{:error, why}` if it may or may not have it.
  """
  def run(body, nil), do: body |> post() |> result()

  def run(body, rule) do
    with {:ok, redis?} <- redis?() do
      push(body, rule, Unique.safe_states(rule, redis?), redis?)
    end
  end

  @doc "The job with this id or, if it was snoozed, the copy that took its place."
  def current(id) do
    with {:ok, job} <- HTTP.job(id), do: follow(job)
  end

  defp follow(%{"result" => %{"oban2ojs" => %{"moved_to" => id}}}), do: current(id)
  defp follow(job), do: {:ok, job}

  defp push(body, _rule, [], _redis?), do: run(body, nil)

  defp push(body, rule, states, redis?) do
    with {:ok, 200, %{"job" => holder}} <- post_unique(body, rule, states),
         {:ok, current} <- follow(holder) do
      cond do
        # An earlier try got through.
        holder["id"] == body["id"] ->
          :ok

        blocks?(current, body, rule) ->
          {:duplicate, current["id"]}

        holder["state"] in states and (redis? or Unique.finished?(holder["state"])) ->
          push(body, rule, states -- [holder["state"]], redis?)

        true ->
          push(body, rule, [], redis?)
      end
    else
      :missing -> push(body, rule, [], redis?)
      reply -> result(reply)
    end
  end

  # The PostgreSQL server answers 500 when a job in an unlisted state holds the key.
  defp post_unique(body, rule, states) do
    with {:ok, 500, _error} <- post(Wire.with_unique(body, rule, states)),
         :missing <- HTTP.job(body["id"]) do
      wider = Enum.filter(Unique.states(), &(&1 in states or not Unique.finished?(&1)))
      post(Wire.with_unique(body, rule, wider))
    else
      {:ok, job} -> {:ok, 201, %{"job" => job}}
      reply -> reply
    end
  end

  defp blocks?(holder, body, rule) do
    inserted_at = Wire.inserted_at(body)

    same?(holder, body, rule) and holder["state"] in rule["states"] and
      not pruned?(holder, inserted_at) and blocked_at?(holder, rule, inserted_at)
  end

  defp same?(holder, body, rule) do
    Enum.all?(rule["fields"], fn
      "type" -> holder["type"] == body["type"]
      "queue" -> holder["queue"] == body["options"]["queue"]
      _args_or_meta -> holder["args"] == body["args"]
    end)
  end

  # A row may be sent long after its insert, which is when Oban would have decided.
  defp blocked_at?(holder, rule, inserted_at) do
    held_since = Wire.inserted_at(holder)

    due =
      rule["from_schedule"] && (Wire.carried(holder)["scheduled_at"] || holder["scheduled_at"])

    age = DateTime.diff(inserted_at, if(due, do: Wire.parse_time(due), else: held_since))
    any_stage? = Enum.all?(~w(scheduled available active retryable), &(&1 in rule["states"]))

    (rule["period"] == nil or age < rule["period"]) and
      DateTime.diff(held_since, inserted_at) <= @prompt and
      (any_stage? or DateTime.diff(DateTime.utc_now(), inserted_at) <= @prompt)
  end

  defp pruned?(holder, time) do
    finished_at = holder["completed_at"] || holder["cancelled_at"] || holder["created_at"]

    Unique.finished?(holder["state"]) and
      DateTime.diff(time, Wire.parse_time(finished_at)) > (Policies.prune_after() || :infinity)
  end

  defp redis? do
    case HTTP.request(:get, "/manifest") do
      {:ok, 200, manifest} -> {:ok, manifest["implementation"]["backend"] == "redis"}
      {:ok, 404, _error} -> {:ok, false}
      reply -> HTTP.failure(reply)
    end
  end

  defp post(body), do: HTTP.request(:post, "/v1/jobs", body)

  defp result({:ok, status, %{"job" => _job}}) when status in [200, 201], do: :ok

  defp result({:ok, status, _error} = reply) when status in [400, 413, 422] do
    {:error, why} = HTTP.failure(reply)
    {:refused, why}
  end

  defp result(reply), do: HTTP.failure(reply)
end
