import Config

config :shop, sms: Shop.Sms.Real
config :shop, Shop.Sms, adapter: Shop.Sms.Real, retries: [most: 3]
