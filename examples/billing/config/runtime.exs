import Config

config :billing, Billing.Repo,
  url: System.get_env("DATABASE_URL", "ecto://postgres@localhost/billing")
