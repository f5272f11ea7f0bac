import Config

config :app, Oban,
  repo: App.Repo,
  queues: [
    default: 20,
    driver: 5,
    two_at_once: 2,
    resting: [limit: 1, paused: true],
    alone: [limit: 10, paused: true]
  ],
  plugins: [
    {Oban.Plugins.Pruner, max_age: 3600},
    {Oban.Plugins.Cron,
     timezone: "Pacific/Auckland",
     crontab: [
       {"0 9 1-7 1 MON", App.Step, args: %{key: "first-monday"}, priority: 2, tags: ["cron"]},
       {"0 0 1 1 *", App.Once, args: %{key: "yearly"}},
       {"0 0 2 1 *", App.Unported},
       {"@reboot", App.Step, args: %{key: "reboot"}}
     ]}
  ]
