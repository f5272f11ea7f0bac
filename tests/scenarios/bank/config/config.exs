import Config

config :bank, Oban,
  repo: Bank.Repo,
  queues: [bank: 10, bank_single: [limit: 1, paused: true]],
  plugins: [
    {Oban.Plugins.Cron,
     crontab: [
       {"0 0 29 2 *", Bank.Charge, args: %{key: "leap"}, priority: 2, tags: ["t"], max_attempts: 5},
       {"0 0 29 2 *", Bank.Once, args: %{key: "once"}}
     ]}
  ]
