defmodule Shop.Payments do
  @moduledoc "Stands in for a payment service: it declines anything over 1,000.00."

  @doc "Takes the money for an order. Repeating a call for one order takes nothing more."
  @spec charge(integer(), pos_integer()) :: {:ok, String.t()} | {:error, :declined | term()}
  def charge(_order_id, cents) when cents > 100_000, do: {:error, :declined}
  def charge(order_id, _cents), do: {:ok, "charge-#{order_id}"}
end
