defmodule App.Driver do
  @moduledoc "Calls Oban as a scenario asks, so that the calls come from translated code."
  use Oban.Worker, queue: :driver, max_attempts: 1

  alias Oban.Pro.{Batch, Workflow}

  def perform(%Oban.Job{args: %{"insert" => job}}) do
    with {:ok, inserted} <- Oban.insert(changeset(job)) do
      {:ok, %{id: inserted.id, conflict: inserted.conflict?}}
    end
  end

  def perform(%Oban.Job{args: %{"insert_all" => jobs}}) do
    {:ok, jobs |> Enum.map(&changeset/1) |> Oban.insert_all() |> Enum.map(& &1.id)}
  end

  def perform(%Oban.Job{args: %{"flood" => count, "size" => size, "queue" => queue}}) do
    padding = String.duplicate("x", size)
    changesets = Enum.map(1..count, &App.Step.new(%{n: &1, padding: padding}, queue: queue))
    {:ok, changesets |> Oban.insert_all() |> Enum.map(&[&1.id, &1.args["n"]])}
  end

  def perform(%Oban.Job{args: %{"cancel" => id}}), do: Oban.cancel_job(id)

  def perform(%Oban.Job{args: %{"workflow" => steps}}) do
    steps
    |> Enum.reduce(Workflow.new(), fn step, workflow ->
      Workflow.add(workflow, step["name"], changeset(step), term(step["step_options"]))
    end)
    |> Oban.insert_all()

    :ok
  end

  def perform(%Oban.Job{args: %{"batch" => jobs, "options" => options, "padding" => size}}) do
    jobs
    |> Enum.map(&put_in(&1, ["args", "padding"], String.duplicate("x", size)))
    |> Enum.map(&changeset/1)
    |> Batch.new(term(options))
    |> Oban.insert_all()

    :ok
  end

  defp changeset(%{"worker" => worker, "args" => args, "options" => options}) do
    case worker do
      "Step" -> App.Step.new(args, term(options))
      "Once" -> App.Once.new(args, term(options))
      "Recorder" -> App.Recorder.new(args, term(options))
      "Member" -> App.Member.new(args, term(options))
    end
  end

  defp term(":" <> name), do: String.to_atom(name)

  defp term(%{"keyword" => pairs}) do
    Enum.map(pairs, fn [name, value] -> {String.to_atom(name), term(value)} end)
  end

  defp term(items) when is_list(items), do: Enum.map(items, &term/1)
  defp term(other), do: other
end
