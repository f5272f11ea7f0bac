defmodule MyApp.OJS.Wire do
  @moduledoc "An Oban row as the body of an OJS request, and an OJS job in Oban's terms."

  alias MyApp.OJS.{Codec, Instance, Policies, Unique}

  # The key in OJS `meta` for what servers do not give back to a worker.
  @carried "oban2ojs"
  @marks ~w(ojs_id ojs_returned ojs_state ojs_unique)

  @doc """
  The enqueue request for a row that Oban has just fetched, less the `unique` option, which
  depends on the server. The attempt that the fetch took is not counted.
  """
  def body(job, delay_until \\ nil) do
    policy = Policies.for_worker(job.worker)
    spent = job.attempt - 1
    meta = unmarked(job.meta)
    rule = job.meta["ojs_unique"]
    spelling = if oban_queue(queue(job.queue)) != job.queue, do: job.queue
    apart = %{"queue" => spelling, "table" => Instance.table(job.conf)}
    {args, other_args, _rule} = Unique.split(rule, job.args, meta, apart)

    options = %{
      "delay_until" => delay_until && time(delay_until),
      "priority" => Enum.at(Policies.priorities(), job.priority),
      "queue" => Instance.queue(job.conf, queue(job.queue)),
      "retry" => retry(policy.backoff, job.max_attempts, spent),
      "tags" => Enum.uniq(job.tags || []),
      # Left out, it would mean 30 seconds.
      "timeout_ms" => policy.timeout_ms || 0
    }

    # The PostgreSQL server forgets a schedule that has passed.
    passed? = delay_until && DateTime.compare(delay_until, DateTime.utc_now()) != :gt

    facts =
      present(%{
        "args" => other_args,
        "attempts" => if(spent > 0, do: spent),
        "errors" => job.errors,
        "instance" => Instance.mark(job.conf),
        "queue" => spelling,
        "scheduled_at" => if(passed?, do: time(delay_until))
      })

    %{"args" => args, "meta" => meta, "options" => present(options), "type" => policy.type}
    |> present()
    |> carry(if rule == policy.unique, do: facts, else: Map.put(facts, "unique", rule))
  end

  @doc "The rule by which another job would be this row's duplicate, if any can be."
  def rule(job) do
    elem(Unique.split(job.meta["ojs_unique"], job.args, unmarked(job.meta), %{}), 2)
  end

  def unmarked(meta), do: Map.drop(meta || %{}, @marks)

  def with_unique(body, rule, states) do
    put_in(body["options"]["unique"], Unique.option(rule, body["args"], states, delay(body)))
  end

  @doc "The seconds, rounded up, for which the job of a request will wait."
  def delay(%{"options" => %{"delay_until" => due}}) do
    max(ceil(DateTime.diff(parse_time(due), DateTime.utc_now(), :millisecond) / 1000), 0)
  end

  def delay(_body), do: 0

  def carry(body, facts) do
    case Map.merge(carried(body), facts) do
      facts when facts == %{} -> body
      facts -> Map.put(body, "meta", Map.put(body["meta"] || %{}, @carried, facts))
    end
  end

  def carried(job), do: job["meta"][@carried] || %{}

  @doc "What a cron trigger says of its entry, or nil for any other job."
  def tick(%{"args" => [_args, %{@carried => %{"cron" => %{} = tick}}]}), do: tick
  def tick(_job), do: nil

  @doc "Whether an OJS job is an ordinary one, and no cron trigger or part of a workflow."
  def plain?(job) do
    case job["args"] do
      [%{}] -> true
      [%{}, %{@carried => extra}] -> Map.drop(extra, ~w(meta queue table)) == %{}
      _ -> false
    end and Map.take(carried(job), ~w(callback copy)) == %{}
  end

  @doc "The args and the options of `Oban.Job.new/2` for a job that was fetched from OJS."
  def to_oban(job) do
    carried = carried(job)
    earlier = carried["attempts"] || 0
    spent = earlier + length(job["errors"] || [])

    options = [
      attempt: spent,
      errors: (carried["errors"] || []) ++ errors(job, earlier),
      inserted_at: inserted_at(job),
      max_attempts: max(earlier + (job["max_attempts"] || 0), spent + 1),
      meta: Map.drop(job["meta"] || %{}, [@carried | @marks]),
      priority: Enum.find_index(Policies.priorities(), &(&1 == (job["priority"] || 0))) || 0,
      tags: job["tags"] || []
    ]

    {Map.merge(hd(job["args"]), carried["args"] || %{}), options}
  end

  def inserted_at(job), do: parse_time(carried(job)["inserted_at"] || job["created_at"])

  def queue(name) do
    Map.get_lazy(Policies.queue_names(), name, fn ->
      name
      |> String.downcase()
      |> String.replace(~r/[^a-z0-9]+/, &if(&1 == ".", do: ".", else: "-"))
      |> String.replace(~r/^[-.]+|[-.]+$/, "")
    end)
  end

  def oban_queue(name) do
    Enum.find_value(Policies.queue_names(), name, fn {old, new} -> new == name && old end)
  end

  @doc "A name of the bridge's own on the server: a queue, or the entry that holds the routes."
  def own_name(kind, parts \\ []) do
    app = Policies.project() |> String.downcase() |> String.replace(~r/[^a-z0-9]+/, "-")

    ["oban2ojs-" <> kind, String.trim(app, "-") | parts]
    |> Enum.join(".")
    |> String.slice(0, 128)
    |> String.replace(~r/[-.]+$/, "")
  end

  @doc "A UUIDv7, the only kind of id that servers take."
  def new_id, do: uuid(System.os_time(:millisecond), :crypto.strong_rand_bytes(10))

  @doc "The id of a note that every reader can work out from `parts`."
  def derived_id(parts) do
    uuid(0, binary_part(:crypto.hash(:sha256, Codec.encode(parts)), 6, 10))
  end

  @doc "When an id was made."
  def made_at(id) do
    digits = id |> String.replace("-", "") |> String.slice(0, 12)

    DateTime.from_unix!(String.to_integer(digits, 16), :millisecond)
  end

  defp uuid(milliseconds, <<_version::4, high::12, _variant::2, low::62>>) do
    bits = <<milliseconds::48, 7::4, high::12, 2::2, low::62>>
    <<a::64, b::32, c::32, d::32, e::96>> = Base.encode16(bits, case: :lower)

    <<a::64, ?-, b::32, ?-, c::32, ?-, d::32, ?-, e::96>>
  end

  def duration(seconds), do: "PT#{max(seconds, 1)}S"

  def time(%DateTime{microsecond: {microseconds, _precision}} = time) do
    DateTime.to_iso8601(%{time | microsecond: {microseconds, 6}})
  end

  def parse_time(text) do
    {:ok, time, _offset} = DateTime.from_iso8601(text)
    time
  end

  defp errors(job, earlier) do
    for {failure, attempt} <- Enum.with_index(job["errors"] || [], earlier + 1) do
      at = failure["details"]["at"] || time(inserted_at(job))
      %{"at" => at, "attempt" => attempt, "error" => failure["message"]}
    end
  end

  defp retry(backoff, max_attempts, spent) do
    defaults = Policies.backoffs()
    {first, growth, longest} = backoff || Enum.at(defaults, max_attempts - 1, List.last(defaults))

    %{
      "backoff_coefficient" => growth,
      "initial_interval" => duration(wait_after(first, growth, longest, spent)),
      "jitter" => false,
      "max_attempts" => max(max_attempts - spent, 1),
      "max_interval" => duration(longest),
      "on_exhaustion" => "dead_letter"
    }
  end

  defp wait_after(first, growth, longest, spent) do
    growth |> List.duplicate(spent) |> Enum.reduce(first, &min(&2 * &1, longest)) |> trunc()
  end

  defp present(map), do: Map.new(Enum.reject(map, &(elem(&1, 1) in [nil, [], %{}])))
end
