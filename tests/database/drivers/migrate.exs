# Runs migrations for the application in this folder: migrate.exs REPO OPTIONS FOLDER...
[name, options | folders] = System.argv()
Logger.configure(level: :error)
for app <- [:ecto_sql, :postgrex], do: {:ok, _} = Application.ensure_all_started(app)
{:ok, _, _} = Kernel.ParallelCompiler.compile(Path.wildcard("lib/**/*.ex"))

repo = Module.concat([name])
options = [migration_lock: false] ++ elem(Code.eval_string(options), 0)
Application.put_env(repo.config()[:otp_app], repo, options)
# One connection, because some migrations keep temporary functions in it.
{:ok, _} = repo.start_link(url: System.fetch_env!("DATABASE_URL"), pool_size: 1, queue_target: 30_000)
Ecto.Migrator.run(repo, folders, :up, all: true)
