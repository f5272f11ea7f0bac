defmodule Ledger.Workers.Transfer do
  @moduledoc "Moves money between two accounts, and has the receiver told."
  use Oban.Worker, queue: :books, max_attempts: 2

  import Ecto.Query

  alias Ledger.{Account, Books, Repo, Screening, Tenant}
  alias Ledger.Workers.Letter

  @impl Oban.Worker
  def perform(%Oban.Job{args: %{"tenant" => tenant, "memo" => memo} = args}) do
    Tenant.put(tenant)
    amount = Decimal.new(args["amount"])

    case Repo.transaction(fn -> move(locked(args["from"]), locked(args["to"]), amount, memo) end) do
      {:error, reason} when is_atom(reason) -> {:cancel, reason}
      other -> other
    end
  rescue
    Ecto.NoResultsError -> {:cancel, :no_such_account}
  end

  @impl Oban.Worker
  def backoff(_job), do: 1

  defp move(from, to, amount, memo) do
    with {:ok, from} <- Books.post(from, Decimal.negate(amount), memo),
         :ok <- covered(from),
         {:ok, _job} <- Oban.insert(Letter.new(%{tenant: to.tenant, id: to.id, memo: memo})),
         :ok <- Screening.check(from),
         {:ok, to} <- Books.post(to, amount, memo) do
      to.balance
    else
      {:error, reason} -> Repo.rollback(reason)
    end
  end

  defp covered(account) do
    if Decimal.negative?(account.balance), do: {:error, :insufficient}, else: :ok
  end

  defp locked(id) do
    Repo.one!(from(a in Account, where: a.id == ^id and a.state == :open, lock: "FOR UPDATE"))
  end
end
