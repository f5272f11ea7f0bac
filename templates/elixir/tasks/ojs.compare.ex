defmodule Mix.Tasks.Ojs.Compare do
  @shortdoc "Compares a worker's shadow runs with its runs on Oban"

  @moduledoc """
  Compares a worker's shadow runs with its runs on Oban, and fails if any ended differently.

      mix ojs.compare WORKER

  In a release, call `MyApp.OJS.compare/1` through `rpc`.
  """

  use Mix.Task

  alias MyApp.OJS

  @requirements ["app.start"]

  @impl true
  def run([worker]) do
    with {:error, why} <- OJS.compare(Module.concat([worker])), do: Mix.raise(why)
  after
    # Mix would halt in the middle of any job that this node has fetched.
    Application.stop(:my_app)
  end

  def run(_argv), do: Mix.raise("usage: mix ojs.compare WORKER")
end
