defmodule Shop.Mailer do
  @doc "Sends the */ receipt."
  @spec deliver(String.t(), integer()) :: :ok | {:error, term()}
  def deliver(address, type), do: {address, type}
end
