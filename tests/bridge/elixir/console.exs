# Starts the application on its database, then evaluates each line of Base64 Elixir on stdin.
Logger.configure_backend(:console, device: :standard_error)
Logger.configure(level: :info)
{:ok, _apps} = Application.ensure_all_started(:ecto_sql)
{:ok, _apps} = Application.ensure_all_started(:postgrex)
app = Mix.Project.config()[:app]
[repo] = Application.fetch_env!(app, :ecto_repos)
Ecto.Adapters.Postgres.storage_up(repo.config())

{:ok, _, _} = Ecto.Migrator.with_repo(repo, &Ecto.Migrator.run(&1, :up, all: true, log: false))

{:ok, _apps} = Application.ensure_all_started(app)

prelude = System.get_env("PRELUDE", "")

for line <- IO.stream(:stdio, :line) do
  reply =
    try do
      {value, _binding} = Code.eval_string(prelude <> Base.decode64!(String.trim(line)))

      case Jason.encode(%{value: value}) do
        {:ok, json} -> json
        {:error, _} -> Jason.encode!(%{value: inspect(value)})
      end
    catch
      kind, reason -> Jason.encode!(%{error: Exception.format(kind, reason, __STACKTRACE__)})
    end

  IO.puts("reply " <> reply)
end
