# Compiles the application in this folder, and runs a case on real Ecto for each line of its input.
# The only argument is the name of the Repo.
Logger.remove_backend(:console)

defmodule Driver.Migration do
  use Ecto.Migration
  def up, do: Oban.Migration.up()
end

defmodule Driver do
  def main([name]) do
    if File.exists?("config/config.exs"),
      do: Application.put_all_env(Config.Reader.read!("config/config.exs", env: :prod))

    for app <- [:ecto_sql, :postgrex, :oban], do: {:ok, _} = Application.ensure_all_started(app)
    {:ok, _, _} = Kernel.ParallelCompiler.compile(Path.wildcard("lib/**/*.ex"))
    repo = Module.concat([name])
    url = System.fetch_env!("DATABASE_URL")
    {:ok, _} = repo.start_link(url: url, pool_size: 4, queue_target: 30_000)

    if sql(repo, "select to_regclass('oban_jobs')::text") == [[nil]],
      do: Ecto.Migrator.up(repo, 1, Driver.Migration, migration_lock: false)

    {:ok, _} = Oban.start_link(repo: repo, testing: :manual, notifier: Oban.Notifiers.Isolated)
    reply(%{})
    Enum.reduce(IO.stream(:stdio, :line), %{}, &serve(Jason.decode!(&1), &2, repo))
  end

  defp serve(%{"prepare" => request}, prepared, _repo) do
    prepared = Map.put_new_lazy(prepared, request, fn -> prepare(request) end)
    reply(%{})
    prepared
  rescue
    error ->
      reply(%{stopped: "does not compile", message: Exception.message(error)})
      prepared
  end

  defp serve(request, prepared, repo) do
    {job, key} = Map.split(request, ["args", "attempt"])
    # As on Oban, each job has a process of its own.
    {_, monitor} = spawn_monitor(fn -> exit({:done, outcome(prepared[key], job)}) end)

    receive do
      {:DOWN, ^monitor, _, _, {:done, outcome}} -> reply(Map.put(outcome, :jobs, jobs(repo)))
      {:DOWN, ^monitor, _, _, reason} -> reply(Map.put(linked(reason), :jobs, jobs(repo)))
    end

    prepared
  end

  defp prepare(%{"source" => source, "module" => name}) do
    Code.compile_string(source)
    &perform(Module.concat([name]), &1)
  end

  defp prepare(%{"source" => source}) do
    {body, _} = Code.eval_string(source)
    &{:ok, body.(&1["args"])}
  end

  defp perform(worker, %{"args" => args, "attempt" => attempt}) do
    now = DateTime.utc_now()
    times = [inserted_at: now, scheduled_at: now, attempted_at: now]
    job = Oban.Job.new(args, worker.__opts__()) |> Ecto.Changeset.apply_changes()
    worker.perform(struct!(job, [id: 1, attempt: attempt, conf: Oban.config()] ++ times))
  end

  defp outcome(function, job) do
    %{returned: term(function.(job))}
  catch
    :error, reason -> raised(Exception.normalize(:error, reason, __STACKTRACE__))
    kind, value -> %{kind: kind, raised: term(value)}
  end

  defp linked({error, _stack}) when is_exception(error), do: raised(error)
  defp linked(reason), do: %{kind: :exit, raised: term(reason)}

  defp raised(error) do
    shown = Map.take(error, [:__struct__, :postgres])
    message = for part <- String.chunk(Exception.message(error), :valid), String.valid?(part), do: part
    %{kind: :error, raised: term(shown), message: Enum.join(message)}
  end

  defp jobs(repo) do
    query = "delete from oban_jobs returning worker, args, queue, meta, scheduled_at"

    for row <- sql(repo, query),
        do: Map.new(Enum.zip([:worker, :args, :queue, :meta, :at], row))
  end

  defp sql(repo, text), do: Ecto.Adapters.SQL.query!(repo, text).rows

  defp reply(fields), do: IO.write(["\n\x1ereply ", Jason.encode!(fields), "\n"])

  defp term(value) when is_atom(value), do: %{atom: Atom.to_string(value)}
  defp term(value) when is_integer(value), do: %{integer: to_string(value)}
  defp term(value) when is_float(value), do: %{float: to_string(value)}
  defp term(value) when is_binary(value), do: %{binary: Base.encode16(value, case: :lower)}
  defp term(value) when is_tuple(value), do: %{tuple: term(Tuple.to_list(value))}
  defp term(value) when length(value) >= 0, do: Enum.map(value, &term/1)
  defp term(value) when is_function(value), do: %{other: "Function"}

  defp term(value) when is_map(value),
    do: %{map: for({key, item} <- Map.to_list(value), do: [term(key), term(item)])}

  defp term(_value), do: %{other: "Opaque"}
end

Driver.main(System.argv())
