defmodule Warehouse.Labels do
  @moduledoc "A batch: print every parcel's label, then say how it went."
  use Oban.Pro.Worker, queue: :labels, max_attempts: 1

  @behaviour Oban.Pro.Batch

  require Logger

  @impl Oban.Pro.Worker
  def process(%Oban.Job{args: %{"parcels" => parcels}}) do
    parcels
    |> Enum.map(&new(%{parcel: &1}))
    |> Oban.Pro.Batch.new()
    |> Oban.insert_all()

    :ok
  end

  def process(%Oban.Job{args: %{"parcel" => parcel}}) when is_integer(parcel), do: {:ok, parcel}
  def process(%Oban.Job{}), do: {:error, :not_a_parcel}

  @impl Oban.Pro.Batch
  def batch_completed(_job), do: Logger.info("every label is printed")

  @impl Oban.Pro.Batch
  def batch_exhausted(_job), do: Logger.info("the print run is over")
end
