defmodule Shop.Trail do
  @moduledoc "Shows the order in which things were evaluated."
  def mark(value) do
    Process.put(:trail, [value | Process.get(:trail, [])])
    value
  end

  def read, do: Enum.reverse(Process.get(:trail, []))
end

defmodule Shop.Defaults do
  import Shop.Trail

  @size 10
  def page(number, size \\ @size), do: {number, size, @size}
  @size 20
  def later(size \\ @size), do: size

  def middle(a \\ mark(:a), b, c \\ mark(:c), d), do: [a, b, c, d]

  def headed(value, unit \\ unit())
  def headed(0, _), do: :none
  def headed(value, unit) when is_integer(value), do: "#{value} #{unit}"

  def with_work(value, work \\ &double/1), do: work.(value)
  def own(module \\ __MODULE__), do: module
  def arity, do: 0
  def arity(a, b \\ 2), do: {a, b}

  defp unit, do: "kg"
  defp double(value), do: value * 2
end

defmodule Shop.Front do
  alias Shop.Defaults, as: D

  defdelegate page(number, size \\ 99), to: D
  defdelegate first_page(number), to: D, as: :page
  defdelegate shout(text), to: String, as: :upcase
  defdelegate size(list), to: Kernel, as: :length
  defdelegate weigh(value), to: __MODULE__.Back

  defmodule Back do
    defdelegate weigh(value), to: Shop.Defaults, as: :headed
    def name, do: __MODULE__
  end

  def back, do: Back.name()
end

defmodule Shop.Guards do
  @states [:paid, :sent]
  @most 100

  defguard is_done(state) when state in @states
  defguard is_small(number) when is_integer(number) and number in 1..@most
  defguardp is_named(map) when map.name != "" and byte_size(map.name) < 4

  def sort(value) when is_small(value), do: :small
  def sort(value) when is_named(value), do: :named
  def sort(value) when hd(value) == 1 when is_float(value), do: :either
  def sort(value) when not is_done(value) and is_atom(value), do: :open
  def sort(_), do: :other

  def same(value, value), do: true
  def same(_, _), do: false
end

defmodule Shop.Own do
  @moduledoc "Takes names that Kernel has."
  import Kernel, except: [length: 1, to_string: 1, max: 2, inspect: 1, is_nil: 1]

  def length(_), do: :long
  def to_string(_), do: "own"
  def max(a, _), do: a
  def inspect(_), do: :seen
  def is_nil(value), do: value == :nothing
  def all(value), do: {length(value), to_string(value), "#{value}", max(1, 2), inspect(1), is_nil(nil)}
end

defmodule Shop.Enum do
  def count(_), do: :own_count
end

defmodule Shop.Aliased do
  def before(list), do: Enum.count(list)
  alias Shop.Enum
  def later(list), do: {Enum.count(list), Elixir.Enum.count(list)}

  def inside(list) do
    import Shop.Own, only: [max: 2]
    import Kernel, except: [max: 2]
    max(hd(list), 100)
  end

  def outside(list), do: max(hd(list), 100)
end

defmodule Shop.Even do
  def even?(0), do: true
  def even?(number), do: Shop.Odd.odd?(number - 1)
  def depth(0), do: 0
  def depth(number), do: 1 + Shop.Odd.depth(number - 1)
end

defmodule Shop.Odd do
  def odd?(0), do: false
  def odd?(number), do: Shop.Even.even?(number - 1)
  def depth(number), do: Shop.Even.depth(number)
end

defmodule Shop.Limits do
  @base 5
  @limits %{low: @base, high: @base * 10}
  def base, do: @base
  def limits, do: @limits
end

defmodule Shop.Derived do
  Module.register_attribute(__MODULE__, :step, accumulate: true)
  @step :first
  @step :second
  @twice Shop.Limits.base() * 2
  @names Enum.map([:a, :b], &Atom.to_string/1)

  def steps, do: @step
  def twice, do: @twice
  def known?(name) when name in @names, do: true
  def known?(_), do: false
end

defmodule Shop.Generated do
  for {code, name} <- [{1, :one}, {2, :two}] do
    def name(unquote(code)), do: unquote(name)
  end

  def name(_), do: :many
end

defmodule Shop.Base do
  defmacro __using__(options) do
    quote do
      @label unquote(options[:label])
      def label, do: @label
      def greet(name), do: "#{salute()} #{name}"
      def salute, do: "hello"
      def where, do: __MODULE__
      defoverridable salute: 0, greet: 1
    end
  end
end

defmodule Shop.Polite do
  use Shop.Base, label: :polite
  def salute, do: "good day"
  def greet(name), do: super(String.upcase(name)) <> "!"
end

defmodule Shop.Curt do
  use Shop.Base, label: :curt
end

defmodule Shop.Risky do
  import Shop.Trail

  def find(list, wanted) do
    Enum.each(list, &if(&1 == wanted, do: throw({:found, &1})))
    :missing
  end

  def guarded(work) do
    work.()
  rescue
    error in [ArgumentError, KeyError] -> {:rescued, error.__struct__}
  catch
    {:found, value} -> value
  else
    :missing -> nil
  after
    mark(:after)
  end
end
