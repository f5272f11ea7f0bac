# Compiles the application in this folder with its bridge, and answers a project's calls.
Logger.configure_backend(:console, device: :standard_error)
Logger.configure(level: :warning)
for app <- [:ecto_sql, :postgrex, :oban], do: {:ok, _} = Application.ensure_all_started(app)
{:ok, _, _} = Kernel.ParallelCompiler.compile(Path.wildcard("lib/**/*.ex"))
{:ok, _} = Shop.Repo.start_link(url: System.fetch_env!("DATABASE_URL"), pool_size: 2)
# With no queue, Oban only loads its engine. That starts the listener.
Code.ensure_loaded!(Shop.OJS.Engine.Basic)
alone = [notifier: Oban.Notifiers.Isolated, peer: false, plugins: false, queues: false]
{:ok, _} = Oban.start_link([repo: Shop.Repo, engine: Shop.OJS.Engine.Basic] ++ alone)

for _line <- IO.stream(:stdio, :line), do: IO.puts(~s(reply {"value": null}))
