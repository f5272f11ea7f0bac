import Config

config :billing, ecto_repos: [Billing.Repo]

config :billing, Oban,
  repo: Billing.Repo,
  queues: [invoices: 5, payments: 5],
  plugins: [{Oban.Plugins.Cron, crontab: [{"0 3 * * *", Billing.Workers.Nightly}]}]
