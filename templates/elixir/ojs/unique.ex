defmodule MyApp.OJS.Unique do
  @moduledoc """
  Oban's `unique` option in OJS terms.

  Oban does not store the option, so the engine notes it in the row's `meta` as a *rule*: a JSON
  map of `fields`, `keys`, `period`, `states` and `from_schedule`.
  """

  alias MyApp.OJS.{Codec, Policies, Wire}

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

  # Seconds for which the holder's state now is taken for its state at the insert.
  @prompt 5

  def states, do: Keyword.values(@states)
  def unfinished, do: states() -- @finished
  def finished?(state), do: state in @finished

  @doc "Stands for ever: the Redis server reads a missing period as one hour."
  def century, do: 3_153_600_000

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

  Gives those args, the args left out, and the rule unless it can match nothing. `apart` holds
  what the server's own fields do not tell apart: a `"queue"` as it was spelt, and a `"table"`.
  """
  def split(nil, args, _meta, _apart), do: {[args], %{}, nil}

  def split(%{"fields" => fields, "keys" => keys} = rule, args, meta, apart) do
    compared = Map.take(%{"args" => args, "meta" => meta}, fields)
    narrowed = Map.new(compared, fn {field, map} -> {field, whole(narrow(map, keys))} end)

    beside =
      for {name, value} <- Map.put(apart, "meta", narrowed["meta"]),
          value != nil and name in ["table" | fields],
          into: %{},
          do: {name, value}

    cond do
      Enum.any?(compared, fn {field, map} -> map != %{} and narrowed[field] == %{} end) ->
        {[args], %{}, nil}

      beside != %{} ->
        first = narrowed["args"] || %{}
        {[first, %{"oban2ojs" => beside}], without(args, first), rule}

      true ->
        first = narrowed["args"] || args
        {[first], without(args, first), rule}
    end
  end

  @doc """
  The states to send. The PostgreSQL server ignores `period`, so that a finished job would block
  for ever, and fails if an unfinished job in an unlisted state holds the key.
  """
  def states_for(%{"period" => period} = rule, "postgres") do
    unfinished() ++ if(period, do: [], else: Enum.filter(rule["states"], &finished?/1))
  end

  def states_for(rule, _backend), do: rule["states"]

  @doc "The seconds for which a job that waits `delay` seconds can block another."
  def period(%{"period" => nil}, _delay), do: century()
  def period(rule, delay), do: rule["period"] + if(rule["from_schedule"], do: delay, else: 0)

  @doc "The `unique` option of a request, for a job with these `args` that waits `delay` seconds."
  def option(rule, args, states, delay) do
    fields = if match?([_, _], args), do: ["args" | rule["fields"]], else: rule["fields"]

    %{
      "keys" => Enum.filter(~w(type queue args), &(&1 in fields)),
      "on_conflict" => "ignore",
      "period" => Wire.duration(period(rule, delay)),
      "states" => states
    }
  end

  @doc "Stands for the key of a request's job in a note."
  def key(body, rule) do
    keys = option(rule, body["args"], [], 0)["keys"]
    values = Map.put(body, "queue", body["options"]["queue"])

    ["unique", Codec.digest(for key <- ~w(type queue args), do: if(key in keys, do: values[key]))]
  end

  @doc "Whether Oban would have called the job of a request a duplicate of `holder`."
  def blocks?(holder, body, rule) do
    inserted_at = Wire.inserted_at(body)

    same?(holder, body, rule) and holder["state"] in rule["states"] and
      not pruned?(holder, inserted_at) and blocked_at?(holder, rule, inserted_at) and
      not earlier_self?(holder, body)
  end

  # A row that is retried, or was moved and taken back, is no duplicate of its own job.
  defp earlier_self?(holder, body) do
    row = Wire.carried(body)["row"]

    row != nil and Wire.carried(holder)["row"] == row and finished?(holder["state"])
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

    finished?(holder["state"]) and
      DateTime.diff(time, Wire.parse_time(finished_at)) > (Policies.prune_after() || :infinity)
  end

  defp narrow(map, []), do: map
  defp narrow(map, keys), do: Map.take(map, keys)

  # Oban takes 1.0 for 1, and servers compare them as text.
  defp whole(%{} = map), do: Map.new(map, fn {key, value} -> {key, whole(value)} end)
  defp whole(list) when is_list(list), do: Enum.map(list, &whole/1)
  defp whole(number) when is_float(number) and number == trunc(number), do: trunc(number)
  defp whole(other), do: other

  defp without(map, part) do
    for {key, value} <- map, Map.fetch(part, key) !== {:ok, value}, into: %{}, do: {key, value}
  end
end
