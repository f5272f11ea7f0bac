defmodule Bank.MixProject do
  use Mix.Project

  def project, do: [app: :bank, version: "0.1.0", deps: [{:oban, "~> 2.23"}]]
end
