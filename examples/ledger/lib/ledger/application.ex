defmodule Ledger.Application do
  @moduledoc false
  use Application

  @impl true
  def start(_type, _args) do
    children = [Ledger.Repo, Ledger.Screening, {Oban, Application.fetch_env!(:ledger, Oban)}]
    Supervisor.start_link(children, strategy: :one_for_one, name: Ledger.Supervisor)
  end
end
