defmodule Shop.Workers.Charge do
  @moduledoc "Takes the payment for an order, then has its receipt sent."
  use Oban.Worker,
    queue: :payments,
    max_attempts: 8,
    tags: ["money"],
    unique: [period: :infinity, keys: [:order_id]]

  alias Shop.{Orders, Payments}
  alias Shop.Workers.Receipt

  @impl Oban.Worker
  def perform(%Oban.Job{args: %{"order_id" => order_id, "cents" => cents}})
      when is_integer(cents) and cents > 0 do
    case Payments.charge(order_id, cents) do
      {:ok, reference} ->
        :ok = Orders.mark_paid(order_id)
        %{order_id: order_id} |> Receipt.new() |> Oban.insert!()
        {:ok, %{reference: reference}}

      # Asking again would only annoy the bank.
      {:error, :declined} ->
        {:cancel, :declined}

      {:error, reason} ->
        {:error, reason}
    end
  end

  @impl Oban.Worker
  def backoff(%Oban.Job{attempt: attempt}), do: 30 * 2 ** attempt
end
