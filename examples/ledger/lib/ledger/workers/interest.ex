defmodule Ledger.Workers.Interest do
  @moduledoc "Pays a month's interest on all of a tenant's accounts, or on none."
  use Oban.Worker, queue: :books, max_attempts: 1

  import Ecto.Query

  alias Ecto.Multi
  alias Ledger.{Account, Books, Repo, Tenant}
  alias Ledger.Workers.Letter

  @least 10

  @impl Oban.Worker
  def perform(%Oban.Job{args: %{"tenant" => tenant, "month" => month}}) do
    Tenant.put(tenant)
    memo = "interest for #{month}"

    Multi.new()
    |> Multi.run(:paid, fn _repo, _changes -> pay(memo) end)
    |> Oban.insert(:letter, fn %{paid: [id | _]} ->
      Letter.new(%{tenant: tenant, id: id, memo: memo})
    end)
    |> Repo.transaction()
    |> case do
      {:ok, %{paid: paid}} -> {:ok, length(paid)}
      {:error, :paid, changeset, _changes} -> {:error, changeset}
    end
  end

  defp pay(memo) do
    rate = Application.fetch_env!(:ledger, :interest_rate)

    earning()
    |> order_by([a], a.id)
    |> Repo.stream(max_rows: 2)
    |> Enum.reduce_while({:ok, []}, fn account, {:ok, paid} ->
      case Books.post(account, Decimal.mult(account.balance, rate), memo) do
        {:ok, _account} -> {:cont, {:ok, [account.id | paid]}}
        failure -> {:halt, failure}
      end
    end)
  end

  defp earning, do: from(a in Account, where: a.state == :open and a.balance >= @least)
end
