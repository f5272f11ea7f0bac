# run: {"x": 1}
# run: {"x": 5}
defmodule Scoping.NothingLeaks do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"x" => x}}) do
    if x > 1, do: x = :if

    case {x, 2},
      do:
        (
          {5, x} -> x
          {x, 3} -> x
          _ -> x
        )

    with x when x > 2 <- x + 1, do: x
    for x <- [7], do: x
    x > 0 && (x = :and)

    try do
      x = :try
      throw(x)
    catch
      _ -> IO.puts(x)
    end

    if y = x + 1, do: :ok
    {:ok, [x, y, [x = 10, x], x]}
  end
end

# run: {"xs": [1, 2, 3]}
defmodule Scoping.ClosuresKeepValues do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"xs" => xs}}) do
    by_for = for x <- xs, do: fn -> x end
    by_reduce = Enum.reduce(xs, [], fn x, acc -> [fn -> x + length(acc) end | acc] end)
    composed = Enum.reduce(xs, & &1, fn x, f -> &(f.(&1) * 10 + x) end)
    factor = 2
    lazy = Stream.map(xs, &(&1 * factor))
    factor = 100
    thunks = by_for ++ by_reduce ++ by_recursion(xs, [])
    {:ok, [Enum.map(thunks, & &1.()), composed.(0), Enum.to_list(lazy), factor]}
  end

  defp by_recursion([], made), do: made
  defp by_recursion([x | rest], made), do: by_recursion(rest, [fn -> x end | made])
end

# run: {"m": {"a": {"b": [1]}}}
defmodule Scoping.DataIsImmutable do
  use Oban.Worker

  @defaults %{list: [1]}

  def perform(%Oban.Job{args: %{"m" => m}}) do
    changed = update_in(m["a"]["b"], &(&1 ++ [2]))
    nested = put_in(@defaults.list, [0 | @defaults.list])
    {popped, rest} = pop_in(m["a"])
    {:ok, [m, changed, nested, @defaults, popped, rest, add(1), add(2), Map.put(m, "c", 1), m]}
  end

  defp add(item, list \\ []), do: list ++ [item]
end

# run: {"v": 1}
# run: {"v": null}
defmodule Scoping.OrderOfEvaluation do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"v" => v}}) do
    list = [say(1), if(say(v), do: say(2), else: say(3)), say(v) || say(4), say(5)]
    map = %{say(:k) => say(6), b: Enum.each([7], &say/1)}
    say(v) && say(8) && say(9)
    say([say(v) in say([1]), say(2) not in [say(3), say(4)], (say(v) && say(0)) || say(nil)])
    {:ok, [list, map, say(10) + case(say(11), do: (n -> n)), later(say(12))]}
  end

  defp later(first \\ say(13), second), do: [first, second]

  defp say(value) do
    IO.puts(inspect(value))
    value
  end
end

# run: {"def": 1, "func": 2}
defmodule Scoping.AwkwardNames do
  use Oban.Worker

  @type_ 1
  @ex 2

  def perform(%Oban.Job{args: %{"def" => lambda, "func" => func}} = ctx) do
    {ok?, ok!, is_ok, ok, _ok} = {1, 2, 3, 4, 5}
    {job, ex, atom, enum, text, len, string, any} = {6, 7, 8, 9, 10, 11, 12, 13}
    {orderId, order_id, größe, none, self, print, go} = {14, 15, 16, 17, 18, 19, 20}

    {:ok,
     [
       [lambda, func, ok?, ok!, is_ok, ok, _ok, job, ex, atom, enum, len, string, any],
       [orderId, order_id, größe, none, self, print, go, "#{text}", ctx.attempt, @type_, @ex],
       [get(), get(1), get?(), get!(), is_get(), get_1(), text(text), Enum.sum([enum]), init()]
     ]}
  end

  defp get, do: 1
  defp get(_), do: 2
  defp get?, do: 3
  defp get!, do: 4
  defp is_get, do: 5
  defp get_1, do: 6
  defp text(text), do: text
  defp init, do: 7
end

# run: {"n": 3}
defmodule Scoping.AttributesAndImports do
  use Oban.Worker

  import Enum, only: [sum: 1]
  import Kernel, except: [max: 2]
  alias String, as: Text

  @limit 1
  @limit @limit + 1
  @squares for n <- 1..3, do: n * n
  @wait :timer.minutes(2)
  @module Map
  @shape ~r/^a+$/i

  def perform(%Oban.Job{args: %{"n" => n}}) do
    alias List, as: L
    chosen = Text

    {:ok,
     [
       [@limit, limit(), sum(@squares), @wait, @module.keys(%{a: 1}), "AA" =~ @shape, max(n, 9)],
       [L.first([n]), chosen.upcase("a"), apply(Text, :length, ["ab"]), apply(&(&1 + 1), [n])],
       [__MODULE__.twice(n), inspect(__MODULE__), shout("a")]
     ]}
  end

  @limit 10
  defp limit, do: @limit
  defp max(a, _b), do: a
  def twice(n), do: n * 2
  defdelegate shout(text), to: String, as: :upcase
end

defmodule Scoping.OtherWorker do
  use Oban.Worker

  def perform(_job), do: {:ok, Scoping.AttributesAndImports.twice(21)}
end

defmodule Scoping.SourceBeforeInitialValue do
  use Oban.Worker

  def perform(_job) do
    by_for = for x <- say([1]), reduce: say(2), do: (sum -> sum + x)
    into = for x <- say([3]), into: say(%{}), do: {x, x}
    {:ok, [by_for, into, Enum.reduce(say([4]), say(5), fn x, sum -> sum + x end)]}
  end

  defp say(value), do: tap(value, &IO.puts(inspect(&1)))
end
