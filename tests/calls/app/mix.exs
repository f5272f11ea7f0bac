defmodule Lab.MixProject do
  use Mix.Project

  def project, do: [app: :lab, version: "0.1.0"]
  def application, do: [extra_applications: [:logger]]
end
