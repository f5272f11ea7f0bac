defmodule Ledger.Workers.Letter do
  @moduledoc "Notes on an account that its holder was told of a payment."
  use Oban.Worker, queue: :letters, max_attempts: 1

  alias Ledger.{Account, Books, Repo, Tenant}

  @impl Oban.Worker
  def perform(%Oban.Job{args: %{"tenant" => tenant, "id" => id, "memo" => memo}}) do
    Tenant.put(tenant)

    case Repo.get(Account, id) do
      %Account{state: :open} = account ->
        Repo.insert(Books.entry(account, nil, "told of #{memo}"))

      other ->
        {:error, {:not_open, other}}
    end
  end
end
