defmodule Shop.Mailer do
  @moduledoc "Stands in for a mail service: it logs what it would send."
  require Logger

  @doc "Sends the receipt for an order."
  @spec receipt(String.t(), integer()) :: {:ok, String.t()} | {:error, :throttled | term()}
  def receipt(email, order_id), do: deliver(email, "Receipt for order #{order_id}")

  @doc "Sends one message, and returns its id."
  @spec deliver(String.t(), String.t()) :: {:ok, String.t()} | {:error, :throttled | term()}
  def deliver(email, subject) do
    Logger.info("mail to #{email}: #{subject}")
    {:ok, Ecto.UUID.generate()}
  end
end
