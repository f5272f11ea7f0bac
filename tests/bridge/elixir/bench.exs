# One node whose queues and duties move only when a test says so. `OJS` is the bridge.
# It runs on real Oban if DATABASE_URL is not empty, and on the stand-ins if not.
Logger.configure_backend(:console, device: :standard_error)
Logger.configure(level: :info)
Code.put_compiler_option(:ignore_module_conflict, true)
for app <- [:inets, :ssl], do: {:ok, _apps} = Application.ensure_all_started(app)

if (url = System.fetch_env!("DATABASE_URL")) != "" do
  for app <- [:ecto_sql, :postgrex, :oban], do: {:ok, _apps} = Application.ensure_all_started(app)

  Code.eval_string("""
  defmodule Shop.Repo, do: use(Ecto.Repo, otp_app: :bench, adapter: Ecto.Adapters.Postgres)

  defmodule Shop.Tables do
    use Ecto.Migration
    def up, do: Oban.Migration.up()
  end

  Application.put_env(:bench, Shop.Repo, url: "#{url}")
  :ok = Ecto.Adapters.Postgres.storage_up(Shop.Repo.config())
  {:ok, _repo} = Shop.Repo.start_link()
  Ecto.Migrator.up(Shop.Repo, 1, Shop.Tables, log: false)
  """)
end

options = [engine: OJS.Engine.Basic, repo: Shop.Repo, stage_interval: :infinity, peer: false]
{:ok, _oban} = Oban.start_link(options)

defmodule Bench do
  import Ecto.Query

  alias Oban.{Job, Repo}

  @queues ~w(payments order_mail housekeeping)
  @shown ~w(id args attempt max_attempts meta priority queue scheduled_at state worker)a

  def conf, do: %{Oban.config() | plugins: Process.get(:plugins, [])}

  def reset do
    Repo.delete_all(conf(), Job)
    Process.delete(:plugins)
    run_queues(@queues)
  end

  def run_queues(queues) do
    for queue <- @queues, do: Registry.unregister(Oban.Registry, {Oban, {:producer, queue}})
    for queue <- queues, do: Registry.register(Oban.Registry, {Oban, {:producer, queue}}, nil)
    :ok
  end

  def rows(query \\ Job) do
    for row <- Enum.sort_by(Repo.all(conf(), query), & &1.id) do
      %{Map.take(row, @shown) | scheduled_at: DateTime.to_unix(row.scheduled_at)}
    end
  end

  def set(id, fields), do: Repo.update_all(conf(), where(Job, id: ^id), set: fields)

  def ago(seconds), do: DateTime.add(DateTime.utc_now(), -seconds)

  @doc "Stages what is due within `ahead` seconds, and fetches it."
  def fetch(ahead \\ 0, engine \\ OJS.Engine.Basic) do
    due = where(Job, [j], j.state in ["scheduled", "retryable"] and j.scheduled_at < ^ago(-ahead))
    Repo.update_all(conf(), due, set: [state: "available"])

    Enum.flat_map(@queues, fn queue ->
      meta = %{limit: 100, node: "bench", paused: false, queue: queue, uuid: "1"}
      {:ok, {_meta, jobs}} = engine.fetch_jobs(conf(), meta, %{})
      Enum.map(jobs, &%{&1 | conf: conf()})
    end)
  end

  @doc "Runs the queues once. Snoozes of up to a minute are taken to be over."
  def work(engine \\ OJS.Engine.Basic) do
    if OJS.Link.down?(conf()), do: rounds(OJS.Link)

    for row <- Repo.all(conf(), where(Job, state: "scheduled")),
        row.attempted_at && DateTime.diff(row.scheduled_at, DateTime.utc_now()) < 60,
        do: set(row.id, scheduled_at: ago(1))

    Enum.each(fetch(0, engine), fn job ->
      case Module.concat([job.worker]).perform(job) do
        {:snooze, seconds} -> engine.snooze_job(conf(), job, seconds)
        :ok -> engine.complete_job(conf(), job)
      end
    end)
  end

  def rounds(duty, count \\ 1, state \\ nil) do
    Enum.reduce(1..count, state, fn _, state -> elem(duty.round(conf(), state), 0) end)
    :ok
  end

  def json(%{} = map) when not is_struct(map),
    do: Map.new(map, fn {k, v} -> {"#{k}", json(v)} end)

  def json(list) when is_list(list), do: Enum.map(list, &json/1)
  def json(tuple) when is_tuple(tuple), do: json(Tuple.to_list(tuple))

  def json(other) when is_binary(other) or is_number(other) or other in [nil, true, false],
    do: other

  def json(atom) when is_atom(atom), do: to_string(atom)
  def json(other), do: inspect(other)
end

prelude = """
import Ecto.Query, warn: false
import Bench, warn: false
alias #{inspect(OJS)}, as: OJS, warn: false
alias Shop.Workers.{Probe, Single, Tick}, warn: false
"""

for line <- IO.stream(:stdio, :line) do
  reply =
    try do
      %{value: elem(Code.eval_string(prelude <> Base.decode64!(String.trim(line))), 0)}
    catch
      kind, reason -> %{error: Exception.format(kind, reason, __STACKTRACE__)}
    end

  Logger.flush()
  IO.puts("reply " <> OJS.Codec.encode(Bench.json(reply)))
end
