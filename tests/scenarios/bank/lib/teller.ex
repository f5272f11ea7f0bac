defmodule Bank.Teller do
  @moduledoc "Calls Oban as a scenario asks, so that the calls come from translated code."
  use Oban.Worker, queue: :bank, max_attempts: 1

  alias Oban.Pro.Workflow

  def perform(%Oban.Job{args: args} = job) do
    Bank.Charge.announce("start", job)
    Process.sleep(Map.get(args, "sleep", 0))
    act(args)
  end

  defp act(%{"insert" => job}), do: {:ok, insert(job)}

  defp act(%{"insert_each" => jobs}), do: {:ok, Enum.map(jobs, &insert/1)}

  defp act(%{"insert_all" => jobs}) do
    {:ok, jobs |> Enum.map(&changeset/1) |> Oban.insert_all() |> Enum.map(& &1.id)}
  end

  defp act(%{"cancel" => id}), do: Oban.cancel_job(id)

  defp act(%{"workflow" => steps}) do
    steps
    |> Enum.reduce(Workflow.new(), fn step, workflow ->
      Workflow.add(workflow, step["args"]["key"], changeset(step), deps: step["deps"])
    end)
    |> Oban.insert_all()

    :ok
  end

  defp insert(job) do
    inserted = Oban.insert!(changeset(job))
    %{id: inserted.id, conflict: inserted.conflict?}
  end

  defp changeset(%{"args" => args, "options" => options}) do
    padded = if args["pad"], do: Map.put(args, "padding", String.duplicate("x", args["pad"])), else: args
    Bank.Charge.new(padded, term(options))
  end

  defp term(":" <> name), do: String.to_atom(name)

  defp term(%{"keyword" => pairs}) do
    Enum.map(pairs, fn [name, value] -> {String.to_atom(name), term(value)} end)
  end

  defp term(items) when is_list(items), do: Enum.map(items, &term/1)
  defp term(other), do: other
end
