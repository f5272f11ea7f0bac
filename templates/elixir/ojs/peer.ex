defmodule MyApp.OJS.Peer do
  @moduledoc "`Oban.Peers.Database`, which writes MySQL's SQL only if it sees the Dolphin engine."

  @behaviour Oban.Peer

  @impl true
  def start_link(opts) do
    opts
    |> Keyword.update!(:conf, &%{&1 | engine: Oban.Engines.Dolphin})
    |> Oban.Peers.Database.start_link()
  end

  @impl true
  defdelegate leader?(pid, timeout \\ 5_000), to: Oban.Peers.Database

  @impl true
  defdelegate get_leader(pid, timeout \\ 5_000), to: Oban.Peers.Database
end
