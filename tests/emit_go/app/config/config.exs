import Config

config :trap, page_size: 50
