defmodule Warehouse.Stocktake do
  @moduledoc "A workflow built in a loop: count every aisle, then total."
  use Oban.Pro.Worker, queue: :stock, max_attempts: 2

  alias Oban.Pro.Workflow

  require Logger

  @impl Oban.Pro.Worker
  def process(%Oban.Job{args: %{"aisles" => aisles}}) do
    names = Enum.map(1..aisles, &"aisle-#{&1}")

    names
    |> Enum.reduce(Workflow.new(), &Workflow.add(&2, &1, new(%{count: &1})))
    |> Workflow.add(:total, new(%{total: aisles}), deps: names)
    |> Oban.insert_all()

    :ok
  end

  def process(%Oban.Job{args: %{"count" => aisle}}), do: Logger.info("counted #{aisle}")
  def process(%Oban.Job{args: %{"total" => aisles}}), do: Logger.info("#{aisles} aisles counted")
end
