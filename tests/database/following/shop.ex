defmodule Shop.Customer do
  use Ecto.Schema

  schema "customers" do
    field :name, :string
    has_many :orders, Shop.Order
  end
end

defmodule Shop.Order do
  use Ecto.Schema
  import Ecto.Changeset
  import Ecto.Query

  schema "orders" do
    field :total, :integer
    field :state, Ecto.Enum, values: [:placed, :paid]
    belongs_to :customer, Shop.Customer
  end

  def changeset(order, attrs) do
    order |> cast(attrs, [:total, :state]) |> validate_number(:total, greater_than: 0)
  end

  def base, do: from(o in __MODULE__, as: :order, order_by: o.id)
  def paid(query \\ base()), do: where(query, [order: o], o.state == :paid)

  def above(query, nil), do: query
  def above(%Ecto.Query{} = query, total) when is_integer(total), do: where(query, [o], o.total > ^total)

  def of(query, name) do
    case name do
      nil -> query
      "" -> where(query, [o], is_nil(o.customer_id))
      name -> query |> join(:inner, [o], c in assoc(o, :customer)) |> where([_, c], c.name == ^String.trim(name))
    end
  end

  def filtered(options) do
    Enum.reduce(options, base(), fn
      {:state, state}, query -> where(query, state: ^state)
      {:above, total}, query -> above(query, total)
      {:limit, count}, query -> limit(query, ^count)
    end)
  end

  def page(query, options) do
    size = Keyword.get(options, :size, 2)
    query = query |> limit(^size) |> offset(^((Keyword.get(options, :page, 1) - 1) * size))
    if options[:customer], do: preload(query, :customer), else: query
  end

  def with_count(total) do
    query = above(base(), total)
    {query, Shop.Repo.aggregate(query, :count)}
  end

  def condition(true), do: dynamic([o], o.state == :paid)
  def condition(_), do: dynamic([o], o.total < 200)
end

defmodule Shop.Safe do
  defstruct [:queryable, :customer_id, repo: Shop.Repo]
  import Ecto.Query

  def unscoped(queryable), do: %__MODULE__{queryable: queryable}
  def scoped(queryable, id), do: %__MODULE__{queryable: queryable, customer_id: id}

  def all(%__MODULE__{customer_id: nil, queryable: queryable, repo: repo}) do
    quietly(fn -> repo.all(queryable) end) || []
  end

  def all(%__MODULE__{} = safe) do
    quietly(fn -> safe.repo.all(where(safe.queryable, customer_id: ^safe.customer_id)) end) || []
  end

  defp quietly(work) do
    work.()
  rescue
    Ecto.Query.CastError -> nil
  end
end

defmodule Shop.Orders do
  alias Ecto.Multi
  alias Shop.{Order, Repo}

  def get!(id), do: Repo.get!(Order, id)
  def update(%Order{} = order, attrs), do: order |> Order.changeset(attrs) |> Repo.update()
  def first(queryable), do: queryable |> Ecto.Query.first() |> Repo.one()

  def pay(id, total) do
    Repo.transaction(fn ->
      with {:ok, order} <- update(get!(id), %{state: :paid}),
           {:ok, order} <- update(order, %{total: total}) do
        order.total
      else
        {:error, changeset} -> Repo.rollback(changeset.errors)
      end
    end)
  end

  def replace(id, total) do
    Multi.new()
    |> Multi.run(:old, fn repo, _ -> {:ok, repo.get!(Order, id)} end)
    |> Multi.delete(:deleted, & &1.old)
    |> Multi.update_all(:raised, Ecto.Query.exclude(Order.paid(), :order_by), inc: [total: 1])
    |> Multi.run(:new, &insert(&1, &2, total))
    |> Repo.transaction()
  end

  defp insert(repo, %{old: old}, total) do
    repo.insert(Order.changeset(%Order{customer_id: old.customer_id}, %{total: total}))
  end
end
