defmodule Shop.Order do
  use Ecto.Schema

  schema "orders" do
    field :email, :string
    field :state, Ecto.Enum, values: [:placed, :paid]
  end
end

defmodule Shop.Orders do
  def get(id), do: Shop.Repo.get(Shop.Order, id)
  def count, do: Shop.Repo.aggregate(Shop.Order, :count)
  def locked(work), do: Shop.Repo.transaction(work)
  def charge!(id) when is_integer(id), do: id
end

defmodule Shop.Bank do
  def refund(id) when is_integer(id), do: {:ok, id}
end

defmodule Shop.Plain do
  use Oban.Worker

  def perform(%{args: %{"id" => id}}) do
    case Shop.Orders.get(id) do
      %{state: :paid, email: email} -> Shop.Orders.locked(fn -> Shop.Edited.label(email) end)
      nil -> {:cancel, :gone}
    end
  end

  def total(id) when is_integer(id), do: {Shop.Orders.charge!(id), Shop.Orders.count()}
end

defmodule Shop.Edited do
  use Oban.Worker

  def perform(%{args: %{"id" => 0}}), do: Shop.Bank.refund(0)

  def perform(%{args: %{"id" => id}}) do
    {charged, count} = Shop.Plain.total(id)
    {:ok, [charged, count, Shop.Orders.get(id).email]}
  rescue
    error -> {:ok, Exception.message(error)}
  end

  def label(email) when is_binary(email), do: "to " <> email
end
