defmodule Shop.Price do
  @enforce_keys [:cents]
  defstruct [:cents, currency: :eur, tags: []]

  def new(cents, fields \\ []), do: struct!(__MODULE__, [cents: cents] ++ fields)
  def loose(fields), do: struct(__MODULE__, fields)
  def add(%__MODULE__{currency: same} = a, %{currency: same} = b), do: %{a | cents: a.cents + b.cents}
  def kind(%module{}), do: module

  def compare(a, b) when a.cents > b.cents, do: :lt
  def compare(a, b) when a.cents < b.cents, do: :gt
  def compare(_, _), do: :eq
end

defmodule Shop.Label do
  defstruct [:text]
  def new(text), do: %__MODULE__{text: text}
  def show(value), do: "[#{value}]"

  defimpl String.Chars do
    def to_string(label), do: String.upcase(label.text)
  end
end

defmodule Shop.Card do
  @derive {Inspect, except: [:number]}
  defstruct [:name, :number]
  def new, do: %__MODULE__{name: "Ada", number: "4242"}
  def show(value), do: inspect(value)
  def json(value), do: Jason.encode!(value)
end

defmodule Shop.Tag do
  defstruct [:name]
  def new, do: %__MODULE__{name: "new"}

  defimpl Jason.Encoder do
    def encode(tag, options), do: Jason.Encode.string(tag.name, options)
  end
end

defmodule Shop.Basket do
  defstruct items: []
  def new(items), do: %__MODULE__{items: items}
  def fetch(basket, key), do: {:ok, {key, basket.items}}

  defimpl Enumerable do
    def count(basket), do: {:ok, length(basket.items)}
    def member?(_, _), do: {:error, __MODULE__}
    def slice(_), do: {:error, __MODULE__}
    def reduce(basket, acc, work), do: Enumerable.reduce(basket.items, acc, work)
  end
end

defprotocol Shop.Size do
  @fallback_to_any true
  def of(value)
end

defimpl Shop.Size, for: List do
  def of(list), do: length(list)
end

defimpl Shop.Size, for: Any do
  def of(_), do: 1
end

defmodule Shop.Declined do
  defexception [:code, message: "declined"]
  def check(code), do: raise(__MODULE__, code: code)
end

defmodule Shop.Late do
  defexception [:days]
  def message(error), do: "#{error.days} days late"
  def check(days), do: raise(__MODULE__, days: days)
end
