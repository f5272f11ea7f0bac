defmodule Ledger.Books do
  import Ecto.Changeset

  alias Ledger.{Entry, Repo, Tenant}

  @doc "Changes a balance, and records why. A memo can be used once for each account."
  def post(account, amount, memo) do
    entry = %Entry{tenant: Tenant.current(), account_id: account.id}

    with {:ok, _entry} <- Repo.insert(filled(entry, amount, memo)) do
      Repo.update(change(account, balance: Decimal.add(account.balance, amount)))
    end
  end

  def filled(entry, amount, memo) do
    entry
    |> change(amount: amount, memo: memo)
    |> unique_constraint([:account_id, :memo])
  end
end
