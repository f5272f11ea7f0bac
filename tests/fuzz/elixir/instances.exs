import Config
extra = if System.get_env("A") == "1", do: [{"@daily", W, args: %{a: 1}}], else: []
config :app, jobs: [queue: :b]
config :app, Oban, repo: Repo, engine: Oban.Engines.Lite,
  queues: [a: 1, b: [limit: 2, paused: true]],
  plugins: [{Oban.Plugins.Pruner, max_age: 60 * 60},
    {Oban.Plugins.Cron, timezone: "Etc/UTC", crontab: [{"0 1 * * *", W}] ++ extra}]
case config_env() do
  :prod -> config :app, Oban, queues: [c: 3], crontab: [{"@hourly", W}]
  _ -> import_config "#{config_env()}.exs"
end
