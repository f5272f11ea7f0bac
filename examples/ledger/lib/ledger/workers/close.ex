defmodule Ledger.Workers.Close do
  @moduledoc "Closes an account that is empty."
  use Oban.Worker, queue: :books, max_attempts: 1
  use Ledger.Decorators

  alias Ledger.{Account, Repo}

  @impl Oban.Worker
  @decorate for_tenant()
  def perform(%Oban.Job{args: %{"id" => id}}) do
    account = Repo.get!(Account, id)

    if Decimal.equal?(account.balance, 0),
      do: Repo.update(Ecto.Changeset.change(account, state: :closed)),
      else: {:cancel, :not_empty}
  end
end
