defmodule Ledger.Workers.Letter do
  @moduledoc "Notes on an account that its holder was told of a payment."
  use Oban.Worker, queue: :letters, max_attempts: 1

  alias Ledger.{Account, Books, Entry, Repo, Tenant}

  @impl Oban.Worker
  def perform(%Oban.Job{args: %{"tenant" => tenant, "id" => id, "memo" => memo}}) do
    Tenant.put(tenant)

    case Repo.get(Account, id) do
      %Account{state: :open} = account ->
        %Entry{tenant: tenant, account_id: account.id}
        |> Books.filled(nil, "told of #{memo}")
        |> Repo.insert()

      other ->
        {:error, {:not_open, other}}
    end
  end
end
