defmodule P do
  use Oban.Pro.Worker, recorded: true, hooks: [H]
  alias Oban.Pro.{Batch, Workflow}
  args_schema do
    field :mode, :enum, values: [:a, :b], default: :a
    embeds_one :to, required: true do
      field :tags, {:array, :string}
    end
  end
  def process(_), do: :ok
  def batch_completed(_), do: :ok
  def flow(xs) do
    first = Workflow.new() |> Workflow.add(:a, new(%{})) |> Workflow.add(:b, new(%{}), deps: [:a])
    xs |> Enum.reduce(first, &Workflow.add(&2, &1, new(%{}))) |> Oban.insert_all()
  end
  def batch(xs), do: xs |> Enum.map(&new/1) |> Batch.new(callback_worker: P) |> Oban.insert_all()
end
