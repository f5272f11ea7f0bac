defmodule Lab.Account do
  defstruct [:id, :name, :secret]

  defimpl Inspect do
    def inspect(account, _options), do: "#Account<#{account.id}>"
  end
end

defmodule Lab.Money do
  defstruct [:cents]

  defimpl String.Chars do
    def to_string(money), do: "$#{money.cents / 100}"
  end
end

defmodule Lab.Page do
  defstruct [:entries]

  defimpl Enumerable do
    def reduce(page, acc, fun), do: Enumerable.reduce(page.entries, acc, fun)
    def count(_page), do: {:error, __MODULE__}
    def member?(_page, _item), do: {:error, __MODULE__}
    def slice(_page), do: {:error, __MODULE__}
  end
end

defmodule Lab.Declined do
  defexception [:code]
  def message(error), do: "declined with #{error.code}"
end

defmodule Lab.Greeter do
  @callback greet(String.t()) :: String.t()
end

defmodule Lab.Hello do
  @behaviour Lab.Greeter
  def greet(name), do: "hello #{name}"
end

defmodule Lab.Howdy do
  @behaviour Lab.Greeter
  def greet(name), do: "howdy #{name}"
end

defmodule Lab.Stranger do
  def greet(name), do: Lab.note("a stranger greeted #{name}")
end
