defmodule Mix.Tasks.Ojs.Move do
  @shortdoc "Moves a worker's scheduled and retryable jobs to OJS"

  @moduledoc """
  Moves a worker's scheduled and retryable jobs to OJS. Its route must be `:ojs`.

  It is the last step before Oban is removed: until then, jobs go by themselves as they fall due.

      mix ojs.move WORKER [--dry-run]

  In a release, call `MyApp.OJS.move/2` through `rpc`.
  """

  use Mix.Task

  alias MyApp.OJS

  @requirements ["app.start"]

  @impl true
  def run(argv) do
    case OptionParser.parse!(argv, strict: [dry_run: :boolean]) do
      {opts, [worker]} ->
        with {:error, why} <- OJS.move(Module.concat([worker]), opts), do: Mix.raise(why)

      _ ->
        Mix.raise("usage: mix ojs.move WORKER [--dry-run]")
    end
  after
    # Mix would halt in the middle of any job that this node has fetched.
    Application.stop(:my_app)
  end
end
