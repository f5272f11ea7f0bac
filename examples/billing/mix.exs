defmodule Billing.MixProject do
  use Mix.Project

  def project do
    [app: :billing, version: "0.1.0", elixir: "~> 1.14", deps: deps()]
  end

  def application do
    [mod: {Billing.Application, []}, extra_applications: [:logger]]
  end

  defp deps do
    [
      {:decimal, "~> 2.3"},
      {:ecto_sql, "~> 3.13"},
      {:jason, "~> 1.4"},
      {:oban, "~> 2.20"},
      {:postgrex, "~> 0.17"}
    ]
  end
end
