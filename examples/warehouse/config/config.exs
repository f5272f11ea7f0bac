import Config

config :warehouse, Oban,
  repo: Warehouse.Repo,
  engine: Oban.Pro.Engines.Smart,
  queues: [stock: 4, labels: [local_limit: 8, rate_limit: [allowed: 100, period: 60]]],
  plugins: [
    {Oban.Pro.Plugins.DynamicCron,
     crontab: [{"0 2 * * *", Warehouse.Stocktake, name: "stocktake", args: %{aisles: 12}}]}
  ]
