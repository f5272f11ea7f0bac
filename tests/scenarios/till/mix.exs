defmodule Till.MixProject do
  use Mix.Project

  def project, do: [app: :till]
end
