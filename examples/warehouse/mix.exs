defmodule Warehouse.MixProject do
  use Mix.Project

  def project do
    [app: :warehouse, version: "0.1.0", elixir: "~> 1.15", deps: deps()]
  end

  defp deps do
    [{:oban, "~> 2.19"}, {:oban_pro, "~> 1.6", repo: "oban"}]
  end
end
