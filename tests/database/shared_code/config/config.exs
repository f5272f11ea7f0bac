import Config

config :shop, Oban, repo: Shop.Repo, queues: [default: 2]
config :shop, sms: Shop.Sms.Fake, rate: 20, mode: :plain
config :shop, Shop.Sms, adapter: Shop.Sms.Fake, sender: "shop", retries: [most: 1, pause: 5]
config :shop, :channels, [Shop.Sms.Fake, Shop.Sms.Real]
config :shop, :nothing, nil

import_config "#{config_env()}.exs"
