defmodule Warehouse.Restock do
  @moduledoc "A workflow with a fixed shape: order, then count and book side by side, then close."
  use Oban.Pro.Worker, queue: :stock, max_attempts: 3, recorded: true

  alias Oban.Pro.Workflow

  require Logger

  args_schema do
    field(:sku, :string, required: true)
    field(:step, :enum, values: [:order, :count, :book, :close], required: true)
    field(:pallets, :integer, default: 1)
  end

  def start(sku) do
    Workflow.new()
    |> Workflow.add(:order, new(%{sku: sku, step: :order, pallets: 4}))
    |> Workflow.add(:count, new(%{sku: sku, step: :count}), deps: [:order])
    |> Workflow.add(:book, new(%{sku: sku, step: :book}), deps: [:order])
    |> Workflow.add(:close, new(%{sku: sku, step: :close}), deps: [:count, :book])
    |> Oban.insert_all()
  end

  @impl Oban.Pro.Worker
  def process(%Oban.Job{args: %__MODULE__{sku: "", step: :order}}), do: {:cancel, :no_sku}

  def process(%Oban.Job{args: %__MODULE__{} = args}) do
    Logger.info(
      case args.step do
        :order -> "ordered #{args.pallets} pallets of #{args.sku}"
        step -> "#{past(step)} #{args.sku}"
      end
    )

    {:ok, args.pallets}
  end

  defp past(:close), do: "closed"
  defp past(step), do: "#{step}ed"
end
