import Config

config :ledger, Ledger.Repo,
  url: System.get_env("DATABASE_URL", "ecto://postgres@localhost/ledger")

config :ledger, interest_rate: Decimal.new(System.get_env("INTEREST_RATE", "0.02"))
