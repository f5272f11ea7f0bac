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

defmodule Shop.Repo do
  use Ecto.Repo, otp_app: :shop, adapter: Ecto.Adapters.Postgres

  def count(queryable), do: aggregate(queryable, :count)

  def fetch(queryable, id) do
    if found = get(queryable, id), do: {:ok, found}, else: {:error, :not_found}
  end

  def atomically(work) do
    transaction(fn ->
      with {:ok, value} <- work.(), do: value, else: ({:error, reason} -> rollback(reason))
    end)
  end
end

defmodule Shop.Reports do
  import Ecto.Query
  alias Shop.{Order, Repo}

  @paid from(o in "orders", where: o.state == "paid", select: o.id, order_by: o.id)

  defdelegate paid, to: Order
  def by_attribute, do: Repo.all(@paid)
  def ids(query), do: query |> select([o], o.id) |> Repo.all()
  def exactly(query, total), do: where(query, [o], o.total == ^total)

  def counted(query) do
    Process.put(:built, Process.get(:built, 0) + 1)
    where(query, [o], o.total >= ^(Process.get(:built) * 100))
  end

  def of_best_customer(query) do
    best = Repo.one(from o in Order, order_by: [desc: o.total], limit: 1, select: o.customer_id)
    where(query, customer_id: ^best)
  end

  def checked(query, total) when is_integer(total), do: {:ok, Order.above(query, total)}
  def checked(_query, _total), do: {:error, :bad_total}

  def sized(query, size) do
    cond do
      size == "small" -> where(query, [o], o.total < 100)
      size == "large" -> where(query, [o], o.total > 200)
      is_nil(size) -> query
    end
  end

  def sorted(query, direction, field), do: query |> exclude(:order_by) |> order_by([{^direction, ^field}])

  def pages(after_id \\ 0, seen \\ []) do
    case Order.base() |> where([o], o.id > ^after_id) |> limit(3) |> ids() do
      [] -> Enum.reverse(seen)
      ids -> pages(List.last(ids), [ids | seen])
    end
  end

  def drain(query) do
    case query |> limit(1) |> Repo.one() do
      nil -> :drained
      order -> Repo.delete!(order) && drain(query)
    end
  end

  def matching(filters), do: Enum.reduce(filters, Order.base(), fn {_, total}, query -> exactly(query, total) end)
end

defmodule Shop.Receipt do
  use Oban.Worker
  def perform(_job), do: :ok
  def send(order), do: %{id: order.id} |> new() |> Oban.insert()
end
