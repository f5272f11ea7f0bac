defmodule Ledger.Screening do
  @moduledoc "Stands in for a fraud service: it refuses every third payment from one account."
  use GenServer

  def start_link(_options), do: GenServer.start_link(__MODULE__, %{}, name: __MODULE__)

  def check(account), do: GenServer.call(__MODULE__, {:check, account.id}, 60_000)

  @impl true
  def init(counts), do: {:ok, counts}

  @impl true
  def handle_call({:check, id}, _from, counts) do
    counts = Map.update(counts, id, 1, &(&1 + 1))
    {:reply, if(rem(counts[id], 3) == 0, do: {:error, :suspicious}, else: :ok), counts}
  end
end
