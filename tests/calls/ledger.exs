# Starts Ledger on its database, then evaluates each line of Base64 Elixir on stdin.
Logger.configure_backend(:console, device: :standard_error)
Logger.configure(level: :info)
{:ok, _apps} = Application.ensure_all_started(:ecto_sql)
{:ok, _apps} = Application.ensure_all_started(:postgrex)
Ecto.Adapters.Postgres.storage_up(Ledger.Repo.config())

{:ok, _, _} =
  Ecto.Migrator.with_repo(Ledger.Repo, &Ecto.Migrator.run(&1, :up, all: true, log: false))

{:ok, _apps} = Application.ensure_all_started(Mix.Project.config()[:app])

for line <- IO.stream(:stdio, :line) do
  reply =
    try do
      {value, _binding} = Code.eval_string(Base.decode64!(String.trim(line)))
      Jason.encode!(%{value: value})
    catch
      kind, reason -> Jason.encode!(%{error: Exception.format(kind, reason, __STACKTRACE__)})
    end

  IO.puts("reply " <> reply)
end
