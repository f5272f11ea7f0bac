# Sends two tenants' jobs to OJS, takes them back, and prints what each table got.
Logger.configure(level: :error)
Application.put_all_env(Config.Reader.read!("config/config.exs"))

for app <- [:ecto_sql, :postgrex, :oban, :inets, :ssl] do
  {:ok, _apps} = Application.ensure_all_started(app)
end

defmodule Depot.Repo do
  use Ecto.Repo, otp_app: :depot, adapter: Ecto.Adapters.Postgres
end

defmodule Depot.Tables do
  use Ecto.Migration

  def up do
    for prefix <- ~w(north south), do: Oban.Migration.up(prefix: prefix)
  end
end

defmodule Depot.Rows do
  @doc "The customers of a table's completed rows that have this mark, once there are two."
  def await(prefix, mark) do
    Process.sleep(100)
    query = "SELECT args->'customer' FROM #{prefix}.oban_jobs WHERE state = 'completed' AND meta ? $1"

    case Depot.Repo.query!(query, [mark]).rows do
      [_, _ | _] = rows -> rows |> List.flatten() |> Enum.sort() |> Enum.join(" ")
      _ -> await(prefix, mark)
    end
  end
end

Application.put_env(:depot, Depot.Repo, url: System.fetch_env!("DATABASE_URL"))
:ok = Ecto.Adapters.Postgres.storage_up(Depot.Repo.config())
{:ok, _modules, _warnings} = Kernel.ParallelCompiler.compile(Path.wildcard("lib/**/*.ex"))
Application.put_env(:depot, Depot.OJS, routes: [{Depot.Bill, :ojs}])
{:ok, _, _} = Ecto.Migrator.with_repo(Depot.Repo, &Ecto.Migrator.up(&1, 1, Depot.Tables))
{:ok, _supervisor} = Depot.Application.start(:normal, [])

for {name, own} <- [{Depot.North, 2}, {Depot.South, 3}], customer <- [1, own] do
  Oban.insert!(name, Depot.Bill.new(%{customer: customer}))
end

for prefix <- ~w(north south), do: Depot.Rows.await(prefix, "ojs_id")
Application.put_env(:depot, Depot.OJS, routes: [])
for prefix <- ~w(north south), do: IO.puts("#{prefix}: #{Depot.Rows.await(prefix, "ojs_returned")}")
Ecto.Adapters.Postgres.storage_down([force_drop: true] ++ Depot.Repo.config())
