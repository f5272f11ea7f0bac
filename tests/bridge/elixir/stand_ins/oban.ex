# As much of Oban as the bridge uses, with the table in an Agent. It snoozes as Oban 2.24 does.
defmodule Oban.Config do
  defstruct [
    :engine,
    :repo,
    name: Oban,
    node: "bench",
    plugins: [],
    prefix: "public",
    testing: :disabled
  ]
end

defmodule Oban.Job do
  defstruct ~w(id worker attempted_at attempted_by cancelled_at completed_at discarded_at)a ++
              ~w(inserted_at scheduled_at conf unsaved_error)a ++
              [args: %{}, attempt: 0, conflict?: false, errors: [], max_attempts: 20, meta: %{}] ++
              [priority: 0, queue: "default", state: "available", tags: []]

  def states, do: ~w(scheduled available executing retryable completed cancelled discarded)a

  def new(args, opts),
    do: %{changes: Map.new([{:args, json(args)} | Enum.flat_map(opts, &change/1)])}

  defp change({:schedule_in, seconds}) do
    [scheduled_at: DateTime.add(DateTime.utc_now(), seconds), state: "scheduled"]
  end

  defp change({:unique, opts}) do
    defaults = %{fields: [:args, :queue, :worker], keys: [], period: 60, timestamp: :inserted_at}
    [unique: Enum.into(opts, Map.put(defaults, :states, Enum.take(states(), 5)))]
  end

  defp change({:worker, name}) when is_atom(name), do: [worker: inspect(name)]
  defp change({name, value}) when name in [:meta, :queue], do: [{name, json(value)}]
  defp change(option), do: [option]

  defp json(%{} = map), do: Map.new(map, fn {key, value} -> {json(key), json(value)} end)
  defp json(list) when is_list(list), do: Enum.map(list, &json/1)
  defp json(atom) when is_atom(atom) and atom not in [nil, true, false], do: to_string(atom)
  defp json(other), do: other
end

defmodule Oban.Worker do
  @callback perform(term()) :: term()

  defmacro __using__(opts) do
    quote do
      @behaviour Oban.Worker
      def __opts__, do: [worker: __MODULE__] ++ unquote(opts)
      def new(args, opts \\ []), do: Oban.Job.new(args, Keyword.merge(__opts__(), opts))
    end
  end
end

defmodule Oban.Repo do
  def transaction(_conf, fun), do: {:ok, fun.()}

  def insert(_conf, changeset) do
    now = DateTime.utc_now()
    id = System.unique_integer([:positive, :monotonic])

    row =
      struct(
        Oban.Job,
        Enum.into(changeset.changes, %{id: id, inserted_at: now, scheduled_at: now})
      )

    Agent.update(__MODULE__, &Map.put(&1, id, row))
    {:ok, row}
  end

  def all(_conf, query), do: Enum.map(rows(query), Ecto.Query.__of__(query).select || (& &1))

  def update_all(_conf, query, changes) do
    change(query, fn table, id ->
      added = for {name, by} <- changes[:inc] || [], do: {name, Map.fetch!(table[id], name) + by}
      %{table | id => struct!(table[id], added ++ (changes[:set] || []))}
    end)
  end

  def delete_all(_conf, query), do: change(query, &Map.delete/2)

  defp change(query, fun) do
    ids = Enum.map(rows(query), & &1.id)
    Agent.update(__MODULE__, fn table -> Enum.reduce(ids, table, &fun.(&2, &1)) end)
    {length(ids), nil}
  end

  defp rows(query) do
    %{wheres: wheres, limit: limit} = Ecto.Query.__of__(query)
    table = __MODULE__ |> Agent.get(&Map.values/1) |> Enum.sort_by(& &1.id)
    found = Enum.filter(table, fn row -> Enum.all?(Enum.reverse(wheres), & &1.(row)) end)

    Enum.take(found, limit || length(found))
  end
end

defmodule Oban.Engine do
  for {name, arity} <-
        [init: 2, insert_job: 3, fetch_jobs: 3, complete_job: 2, discard_job: 2, snooze_job: 3] ++
          [cancel_all_jobs: 2, delete_job: 2, delete_all_jobs: 2, update_job: 3] do
    @callback unquote(name)(unquote_splicing(List.duplicate(quote(do: term()), arity))) :: term()
  end

  @optional_callbacks update_job: 3
end

defmodule Oban.Engines.Basic do
  import Ecto.Query

  alias Oban.{Job, Repo}

  def init(conf, opts), do: {:init, [conf, opts]}

  def insert_job(conf, %{changes: changes} = changeset, _opts) do
    if holder = changes[:unique] && Enum.find(Repo.all(conf, Job), &blocks?(&1, changes)) do
      replaced = Map.take(changes, changes[:replace][String.to_atom(holder.state)] || [])
      set(holder, Map.to_list(replaced))
      {:ok, %{struct!(holder, replaced) | conflict?: true}}
    else
      Repo.insert(conf, changeset)
    end
  end

  def fetch_jobs(conf, meta, _running) do
    ready = Repo.all(conf, where(Job, state: "available", queue: ^meta.queue))
    fields = [state: "executing", attempted_at: DateTime.utc_now(), attempted_by: [meta.node]]

    {:ok,
     {meta,
      for(
        job <- ready,
        job.attempt < job.max_attempts,
        do: set(job, [attempt: job.attempt + 1] ++ fields)
      )}}
  end

  def complete_job(_conf, job), do: set(job, state: "completed", completed_at: DateTime.utc_now())
  def discard_job(_conf, job), do: set(job, state: "discarded")

  def snooze_job(conf, job, seconds) do
    time = DateTime.add(DateTime.utc_now(), seconds)
    fields = [state: "scheduled", scheduled_at: time, meta: Map.put(job.meta, "snoozed", 1)]

    Repo.update_all(conf, where(Job, id: ^job.id), set: fields, inc: [attempt: -1])
  end

  def cancel_all_jobs(conf, query) do
    jobs = Repo.all(conf, where(query, [j], j.state not in ~w(cancelled completed discarded)))
    for job <- jobs, do: set(job, state: "cancelled")
    {:ok, jobs}
  end

  def delete_job(conf, job), do: delete_all_jobs(conf, where(Job, id: ^job.id))

  def delete_all_jobs(conf, query) do
    Repo.delete_all(conf, where(query, [j], j.state != "executing"))
    {:ok, []}
  end

  defp set(job, fields) do
    Repo.update_all(nil, where(Job, id: ^job.id), set: fields)
    struct!(job, fields)
  end

  defp blocks?(row, %{unique: unique} = changes) do
    keys = Enum.map(unique.keys, &to_string/1)
    part = &if(is_map(&1) and keys != [], do: Map.take(&1, keys), else: &1)

    String.to_atom(row.state) in unique.states and
      DateTime.diff(DateTime.utc_now(), row.inserted_at) < unique.period and
      Enum.all?(unique.fields, &(part.(Map.fetch!(row, &1)) == part.(changes[&1])))
  end
end

defmodule Oban.Registry do
  def via(name, role), do: {:via, Registry, {__MODULE__, {name, role}}}
end

defmodule Oban.Cron.Expression do
  def parse!(text), do: String.split(text)

  def now?([minute, hour, "*", "*", "*"], time) do
    minute in ["*", "#{time.minute}"] and hour in ["*", "#{time.hour}"]
  end
end

defmodule Oban do
  import Ecto.Query

  def start_link(opts) do
    {:ok, _registry} = Registry.start_link(keys: :unique, name: Oban.Registry)
    {:ok, _table} = Agent.start_link(fn -> %{} end, name: Oban.Repo)
    Registry.register(Oban.Registry, Oban, struct(Oban.Config, opts))
  end

  def config, do: Oban.Registry |> Registry.lookup(Oban) |> hd() |> elem(1)
  def whereis(name), do: Process.whereis(name)

  def insert(_name \\ Oban, changeset), do: call(:insert_job, [changeset, []])
  def insert!(changeset), do: elem(insert(changeset), 1)
  def cancel_job(id), do: cancel_all_jobs(where(Oban.Job, id: ^id))
  def cancel_all_jobs(_name \\ Oban, query), do: call(:cancel_all_jobs, [query])
  def delete_job(id), do: call(:delete_job, [%Oban.Job{id: id}])
  def delete_all_jobs(query), do: call(:delete_all_jobs, [query])

  defp call(name, args), do: apply(config().engine, name, [config() | args])
end
