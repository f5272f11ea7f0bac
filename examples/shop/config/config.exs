import Config

config :shop,
  ecto_repos: [Shop.Repo],
  cart_lifetime_days: 14

config :shop, Oban,
  repo: Shop.Repo,
  queues: [order_mail: 10, payments: 5, housekeeping: 1],
  plugins: [
    {Oban.Plugins.Pruner, max_age: 7 * 24 * 60 * 60},
    {Oban.Plugins.Cron,
     crontab: [
       {"0 3 * * *", Shop.Workers.Sweep},
       # The first Monday of each month.
       {"0 9 1-7 * MON", Shop.Workers.Digest, args: %{period: "month"}, priority: 5}
     ]}
  ]

if config_env() == :test do
  config :shop, Oban, testing: :manual
end
