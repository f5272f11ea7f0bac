defmodule Shop.Line do
  use Ecto.Schema

  schema "lines" do
    field :cents, :integer
  end
end

defmodule Shop.Order do
  use Ecto.Schema

  schema "orders" do
    field :email, :string
    field :token, :string, redact: true
    field :state, Ecto.Enum, values: [:placed, :paid, :discard]
    field :paid_at, :utc_datetime_usec
    field :seen_at, :naive_datetime
    field :due, :date
    field :total, :decimal
    belongs_to :parent, Shop.Order
    has_many :lines, Shop.Line
  end
end

defmodule Shop.Refused do
  defexception [:message]
  def exception(why), do: %__MODULE__{message: why}
end

defmodule Shop.Store do
  def get(kind), do: Shop.Repo.get(Shop.Order, kind)
  def put_tenant(name, work), do: with(_ <- Process.put(:tenant, name), do: work.())
  def within(name, work), do: Shop.Repo.within(name, work)
  def tenant, do: "#{Process.get(:tenant)}"
  def is_same(kind, value), do: get(kind) === value
  def pay(kind), do: if(Bank.pay(kind), do: {:ok, 1}, else: {:error, :declined})
end

defmodule Shop.Read do
  use Oban.Worker

  def perform(%{args: %{"kind" => kind, "read" => read}}) when is_binary(kind) do
    order = Shop.Store.get(kind)

    case read do
      "same" -> {:ok, Shop.Store.is_same(kind, hd([order, 1]))}
      "changed" -> {:ok, [%{order | email: "new"}.email, order.email]}
      "fields" -> {:ok, [order.id, order.state, order.paid_at, order.seen_at, order.due]}
      "parent" -> {:ok, order.parent.email}
      "lines" -> {:ok, Enum.map(order.lines, & &1.cents)}
      "state" -> order.state
      "shown" -> {:ok, inspect(order)}
    end
  rescue
    error -> {:ok, ["rescued", inspect(error.__struct__)]}
  end
end

defmodule Shop.Tenants do
  use Oban.Worker

  def perform(_job) do
    direct = Shop.Store.put_tenant("a", fn -> Shop.Store.tenant() end)
    work = fn -> Shop.Store.tenant() end
    named = [Shop.Store.put_tenant("b", work), work.()]
    {:ok, [direct, named, as("c", fn -> Shop.Store.tenant() end), around("d", work)]}
  end

  defp as(name, work), do: Shop.Store.put_tenant(name, work)
  defp around(name, work), do: Shop.Store.put_tenant(name, fn -> work.() end)
end

defmodule Shop.Within do
  use Oban.Worker
  alias Shop.Store

  def perform(_job) do
    work = fn -> Store.tenant() end
    kept = fn -> Store.tenant() end

    {:ok,
     [
       Store.within("a", fn -> Store.tenant() end),
       Store.within("b", work),
       as("c", fn -> Store.tenant() end),
       as("d", :nothing),
       Store.within("e", [kept]),
       around("f", hd([kept, 1])),
       Store.within("g", Keyword.fetch!([work: kept], :work)),
       Enum.map([kept], & &1.()),
       Store.within("h", fn -> raise "inside" end)
     ]}
  end

  defp as(name, work), do: Store.within(name, work)
  defp around(name, work), do: Store.within(name, fn -> work.() end)
end

defmodule Shop.Pay do
  use Oban.Worker

  def perform(%{args: %{"kind" => kind, "way" => way}}) do
    case way do
      "matched" -> matched(kind)
      "ignored" -> with(_ <- Shop.Store.pay(kind), do: {:ok, "went on"})
      "required" -> required(kind)
      "returned" -> Shop.Store.pay(kind)
    end
  rescue
    error -> {:ok, ["rescued", inspect(error.__struct__)]}
  end

  defp matched(kind) do
    case Shop.Store.pay(kind) do
      {:ok, count} -> {:ok, count}
      {:error, _} -> {:ok, "matched"}
    end
  end

  defp required(kind) do
    {:ok, count} = Shop.Store.pay(kind)
    {:ok, count}
  end
end

defmodule Shop.Refuse do
  use Oban.Worker

  def perform(_job), do: raise(Shop.Refused, "no")
end

defmodule Shop.Overturned do
  use Oban.Worker

  def perform(_job) do
    noted()
  rescue
    _ -> :ok
  end

  defp noted do
    {:ok, "stale"}
  after
    raise "later"
  end
end

defmodule Shop.Count do
  use Oban.Worker

  def perform(%{args: %{"count" => count} = args}), do: {:ok, [count, Map.get(args, "note", 0)]}
  def enqueue, do: Oban.insert(new(%{count: 1}))
end
