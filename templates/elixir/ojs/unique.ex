defmodule MyApp.OJS.Unique do
  @moduledoc """
  Oban's `unique` option in OJS terms.

  Oban does not store the option, so the engine notes it in the row's `meta` as a *rule*: a JSON
  map of `fields`, `keys`, `period`, `states` and `from_schedule`.
  """

  # In the order in which they are sent.
  @fields [worker: "type", queue: "queue", args: "args", meta: "meta"]
  @states [
    scheduled: "scheduled",
    available: "available",
    suspended: "pending",
    executing: "active",
    retryable: "retryable",
    completed: "completed",
    cancelled: "cancelled",
    discarded: "discarded"
  ]
  @finished ~w(completed cancelled discarded)

  # A century: the Redis server reads a missing period as one hour.
  @for_ever 3_153_600_000

  def states, do: Keyword.values(@states)
  def finished?(state), do: state in @finished

  @doc "The rule for the `unique` of a changeset."
  def rule(unique) do
    %{
      "fields" => for({theirs, ours} <- @fields, theirs in unique.fields, do: ours),
      "from_schedule" => unique[:timestamp] == :scheduled_at,
      "keys" => unique.keys |> Enum.map(&to_string/1) |> Enum.uniq() |> Enum.sort(),
      "period" => if(unique.period != :infinity, do: unique.period),
      "states" => for({theirs, ours} <- @states, theirs in unique.states, do: ours)
    }
  end

  @doc "The `unique` of a changeset for a rule."
  def to_oban(rule) do
    # Older databases know no `suspended`, and fail a query that names it.
    known = Keyword.take(@states, Oban.Job.states())

    %{
      fields: for({theirs, ours} <- @fields, ours in rule["fields"], do: theirs),
      keys: rule["keys"],
      period: rule["period"] || :infinity,
      states: for({theirs, ours} <- known, ours in rule["states"], do: theirs),
      timestamp: if(rule["from_schedule"], do: :scheduled_at, else: :inserted_at)
    }
  end

  @doc """
  Servers compare the whole of `args`, so it must hold just what Oban compares.

  Gives those args, the args left out, and the rule unless it can match nothing.
  """
  def split(nil, args, _meta), do: {[args], %{}, nil}

  def split(%{"fields" => fields, "keys" => keys} = rule, args, meta) do
    compared = Map.take(%{"args" => args, "meta" => meta}, fields)
    narrowed = Map.new(compared, fn {field, map} -> {field, narrow(map, keys)} end)

    cond do
      Enum.any?(compared, fn {field, map} -> map != %{} and narrowed[field] == %{} end) ->
        {[args], %{}, nil}

      "meta" in fields ->
        first = narrowed["args"] || %{}
        {[first, %{"oban2ojs" => %{"meta" => narrowed["meta"]}}], without(args, first), rule}

      true ->
        first = narrowed["args"] || args
        {[first], without(args, first), rule}
    end
  end

  @doc "The states to send. A server that ignores `period` would let a finished job block for ever."
  def safe_states(rule, obeys_period?) do
    if obeys_period? or rule["period"] == nil do
      rule["states"]
    else
      rule["states"] -- @finished
    end
  end

  @doc "The `unique` option of a request, for a job that waits `delay` seconds."
  def option(rule, states, delay) do
    keys = for field <- rule["fields"], do: if(field == "meta", do: "args", else: field)

    period =
      cond do
        rule["period"] == nil -> @for_ever
        rule["from_schedule"] -> rule["period"] + delay
        true -> rule["period"]
      end

    %{
      "keys" => Enum.uniq(keys),
      "on_conflict" => "ignore",
      "period" => "PT#{max(period, 1)}S",
      "states" => states
    }
  end

  defp narrow(map, []), do: map
  defp narrow(map, keys), do: Map.take(map, keys)

  defp without(map, part), do: Map.drop(map, Map.keys(part))
end
