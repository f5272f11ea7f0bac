# run: {"values": [0, 1, 2, 0.0, 1.0, 2.0, true, false, null, "1", [], {}]}
defmodule Trap.Numbers do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"values" => values}}) do
    {:ok, for(v <- values, do: [kind(v), nested({:ok, [v]}), v == 1, v == 2, v === 2, v != 0, v in [1, 2], v in ["1", nil], v == [], v == %{}])}
  end

  defp kind(0), do: "zero"
  defp kind(1), do: "one"
  defp kind(2), do: "two"
  defp kind(1.0), do: "float"
  defp kind(true), do: "yes"
  defp kind(false), do: "no"
  defp kind(nil), do: "no"
  defp kind(_), do: "other"

  defp nested({:ok, [1]}), do: true
  defp nested(_), do: false
end

defmodule Trap.ListsAndTuples do
  use Oban.Worker

  def perform(_job) do
    {:ok, Enum.map([[], {}, [1, 2], {1, 2}, [:ok, 1], {:ok, 1}, {1}, "ab", %{}, 1..2], &shape/1)}
  end

  defp shape([]), do: "empty list"
  defp shape({}), do: "empty tuple"
  defp shape({:ok, _}), do: "ok"
  defp shape({_, _}), do: "pair"
  defp shape({only}), do: only
  defp shape([_ | rest]), do: rest
  defp shape(%Range{first: first}), do: first
  defp shape(%{}), do: "map"
  defp shape(_), do: "other"
end

# run: {"tag": "ok"}
# run: {"tag": "error"}
# run: {"tag": "snooze"}
defmodule Trap.ComputedTag do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"tag" => tag}}) do
    result = {String.to_atom(tag), 5}
    [entry] = [error: 5]
    if entry == result, do: {:cancel, 1}, else: with({:ok, n} <- result, do: {:ok, n + 1})
  end
end

# run: {"a": 1, "b": 1, "path": "v1/x"}
# run: {"a": 1, "b": 1.0, "path": "v2/é"}
# run: {"a": "k", "b": {"k": 3}, "path": 7}
defmodule Trap.PatternsPythonLacks do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"a" => a, "b" => b, "path" => path}}) do
    pinned =
      case {b, 10} do
        {^a, a} -> a
        {%{^a => a}, _} -> a
        _ -> nil
      end

    {:ok, [pinned, twice(a, b), route(path, a), flag(%{valid?: true, from: a}), keyed(%{true => 1, 1 => 2, 1.0 => 3}), bytes(path)]}
  end

  defp twice(x, x), do: "same"
  defp twice(_, _), do: "different"

  defp route("v1/" <> path, a), do: [path, a]
  defp route("v2/" <> a, path) when a != "", do: [a, path]
  defp route(_, _), do: nil

  defp flag(%{valid?: true, from: from}), do: from

  defp keyed(%{true => a, 1 => b, 1.0 => c}), do: [a, b, c]

  defp bytes(<<first, version::binary-size(1), "/", last::utf8>>), do: [first, version, last, <<first, last::utf8>>]
  defp bytes(_), do: nil
end

# run: {"values": [3, 4, 3.0, "abc", [1], [], {"a": 1}, null, true]}
defmodule Trap.RaisingGuards do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"values" => values}}) do
    {:ok, for(v <- values, do: [size(v), either(v), Enum.filter(values, fn x when x + 1 > v -> true; _ -> false end)])}
  end

  defp size(v) when length(v) > 0, do: "list"
  defp size(v) when map_size(v) == 1, do: "map"
  defp size(v) when byte_size(v) > 2, do: "text"
  defp size(v) when rem(v, 2) != 0, do: "odd"
  defp size(_), do: "other"

  defp either(v) when length(v) > 0 or is_integer(v), do: 1
  defp either(v) when not (map_size(v) > 5), do: 2
  defp either(_), do: 3
end

defmodule Trap.Closures do
  use Oban.Worker

  def perform(_job) do
    mapped = Enum.map([1, 2, 3], fn n -> fn -> n end end)
    looped = for n <- [1, 2], m = n * 10, do: fn k -> k + m + n end
    lazy = Enum.map([1, 2], fn n -> Stream.map([0], &(&1 + n)) end)
    x = 1

    shadow = fn ->
      x = x + 1
      x * 2
    end

    shadow = fn -> shadow.() + 1 end
    x = 50
    {:ok, [Enum.map(mapped, & &1.()), Enum.map(looped, & &1.(100)), Enum.flat_map(lazy, & &1), Enum.map(collect(3, []), & &1.()), shadow.(), x]}
  end

  defp collect(0, found), do: found
  defp collect(n, found), do: collect(n - 1, [fn -> n end | found])
end

# run: {"n": 50000}
defmodule Trap.Recursion do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"n" => n}}) do
    {:ok, [swap(n, 1, 2), even?(n * 4), depth(n), through_library(n), failing(n)]}
  end

  defp swap(0, a, b), do: [a, b]
  defp swap(n, a, b), do: swap(n - 1, b, a + 1)

  defp even?(0), do: true
  defp even?(n), do: odd?(n - 1)
  defp odd?(0), do: false
  defp odd?(n), do: even?(n - 1)

  defp depth(0), do: 0
  defp depth(n), do: 1 + depth(n - 1)

  defp through_library(0), do: 0
  defp through_library(n), do: [n - 1] |> Enum.map(&through_library/1) |> Enum.sum() |> Kernel.+(1)

  defp failing(n) do
    bottom(n)
  catch
    value -> value
  end

  defp bottom(0), do: throw("bottom")
  defp bottom(n), do: [bottom(n - 1)]
end

# run: {"from": 1, "class": [1, 2], "größe": 3}
defmodule Trap.Names do
  use Oban.Worker

  @list [1]
  @missing 2

  def perform(%Oban.Job{args: %{"from" => from, "class" => class, "größe" => größe}} = job) do
    from_ = from + 1
    list = list(class)
    [ex, enum, text, field, len, tuple, isinstance, lambda] = Enum.to_list(1..8)
    job = job.attempt
    {:ok, [from, from_, list, größe, "#{text}#{ex}", %{a: field}.a, enum, len, tuple, isinstance, lambda, job, @list, @missing,
           valid?(1), valid!(1), valid(1), valid(1, 2), is_valid(1), def_(), pass(), pass([1]), times(), times(1.0), times(true)]}
  end

  defp list([_ | list]), do: length(list)
  defp valid?(_), do: "?"
  defp valid!(_), do: "!"
  defp valid(_), do: "/1"
  defp valid(_, _), do: "/2"
  defp is_valid(_), do: "is"
  defp times(n \\ 1), do: n
  defp def_, do: "def"
  defp pass(options \\ [], more \\ %{a: 1}), do: [options, more]
end

# run: {"it's": "x", "a\"b": "y", "#": "z"}
defmodule Trap.Text do
  @moduledoc ~S(Ends in a quote and has """ and \N{DASH} in it: ")
  use Oban.Worker

  def perform(%Oban.Job{args: args}) do
    # type: ignore
    # fmt: off
    long = """
    {#{args["it's"]}} #{args["a\"b"]} \\n "quoted" and a line that goes on for long enough to be cut in two or even three pieces
    #{args["#"]}\t#{length([1])}#{nil}#{1.0e10}#{"in #{args["#"] || "ner"}"} {{}} %s #{inspect(%{a: 1})}
    """

    {:ok, [long, ~S(a\d+\\), "é" <> "\x01\e\u2028", ["a rather long string in a list, which has to be cut in two pieces to fit on the lines of the file", 1]]}
  end
end

# run: {"how": "raise"}
# run: {"how": "key"}
# run: {"how": "throw"}
# run: {"how": "exit"}
# run: {"how": "match"}
# run: {"how": "head"}
# run: {"how": "pair"}
# run: {"how": "fine"}
defmodule Trap.Failures do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"how" => how}}) do
    try do
      fail(how)
    rescue
      e in [ArgumentError, KeyError] -> {:ok, Exception.message(e)}
      e in MatchError -> {:ok, inspect(e.term)}
      FunctionClauseError -> {:ok, "clause"}
    catch
      :throw, value -> {:ok, value}
    after
      IO.puts("after")
    end
  end

  defp fail("raise"), do: raise(ArgumentError, "bad")
  defp fail("key"), do: head(%{id: 1}).name
  defp fail("throw"), do: throw(5)
  defp fail("exit"), do: exit(:stop)
  defp fail("head"), do: head(%{"id" => 1})
  defp fail("pair"), do: Enum.map([[1, 2]], fn {a, b} -> a + b end)

  defp fail("match") do
    {a, b} = Enum.to_list(1..2)
    a + b
  end

  defp fail(_), do: {:error, "returned"}

  defp head(%{id: id}), do: %{id: id}
end

defmodule Trap.Order do
  use Oban.Worker

  def perform(_job) do
    kept = [1, 2] |> Enum.filter(&(say("filter", &1) > 0)) |> Enum.map(&say("map", &1))
    found = Enum.any?([1, 2, 3], &(say("any", &1) == 2))
    both = %{say("key", "k") => say("value", nil) || say("fallback", 0)}
    {:ok, [kept, found, both, say("left", false) or say("right", 7), "#{say("a", 1)}#{say("b", 2)}"]}
  end

  defp say(label, value) do
    IO.puts("#{label} #{value}")
    value
  end
end

defmodule Trap.Structs do
  use Oban.Worker

  defmodule Job do
    defstruct [:id, :from, done?: false, name: "x"]
  end

  def perform(_job) do
    job = %Job{id: 1, from: 2}
    {:ok, [Map.from_struct(%{job | done?: true}), match?(%Job{done?: false}, job), match?(%{id: 1}, job), %Job{} == job]}
  end
end

# run: {"rows": {"b": [1, 2], "a": [3]}}
# run: {"rows": [["a", [1]]]}
defmodule Trap.Comprehensions do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"rows" => rows}}) do
    x = [[1, 2], [3]]
    [first | _] = x
    [only] = for x <- x, x <- x, x > 2, do: x
    copied = for inner <- x, item <- inner, do: item
    Enum.each(rows, fn {name, rows} -> IO.puts("#{name} #{length(rows)}") end)
    {:ok, [first, only, copied, x, Enum.map(rows, fn {name, _} -> name end), for({_, [n]} <- rows, do: n)]}
  end
end

# run: {"values": [199, 200, 299, 300, 250.0, true, null, "250", [], {"a": 1}, 7, -3]}
defmodule Trap.GuardsWithoutCatching do
  use Oban.Worker
  @last 299
  @low 1..9

  def perform(%Oban.Job{args: %{"values" => values}}) do
    values = values ++ [1..2, %ArgumentError{}, &abs/1]
    {:ok, for(v <- values, do: [status(v), kind(v), keyed(v), v in 200..299, v not in 300..200, is_struct(v, Range)])}
  end

  defp status(s) when s in 200..@last, do: "success"
  defp status(s) when s in @low or s in -5..-1, do: "small"
  defp status(s) when is_integer(s) and s > 199 and s + 1 == 301, do: "next"
  defp status(s) when s not in 100..199, do: "outside"
  defp status(_), do: "early"

  defp kind(v) when is_struct(v, Range) or is_exception(v, ArgumentError), do: "struct"
  defp kind(v) when is_function(v, 1), do: "function"
  defp kind(v) when is_nil(v) or length(v) == 0, do: "blank"
  defp kind(v) when length(v) > 5 or is_binary(v), do: "never for a string"
  defp kind(_), do: "other"

  defp keyed(v) when is_map_key(v, "a"), do: "has"
  defp keyed(v) when not is_map_key(v, "a"), do: "lacks"
  defp keyed(_), do: "no map"
end

# run: {"a": null, "b": false, "c": 0, "rows": [{"x": 1}, {"y": 2}, {}, null]}
# run: {"a": "", "b": null, "c": null, "rows": [[]]}
# run: {"a": false, "b": 2, "rows": []}
defmodule Trap.Fallbacks do
  use Oban.Worker

  def perform(%Oban.Job{args: args}) do
    a = args["a"]
    first = a || say("one", args["b"]) || say("two", args["c"])
    second = args["a"] || args["b"] || args["c"]
    listed = [j: say("j", 1), k: say("k", 2), l: say("l", a) || say("m", 3), n: say("n", 4)]
    rows = for row <- args["rows"], do: [say("row", 0), row["x"] || row["y"] || say("none", row)]
    {:ok, [first, second, Map.new(listed), rows, last(args), unread(args), 120_000]}
  end

  defp last(args), do: say("last", args["a"]) || say("fallback", 5)
  defp unread(args), do: Map.get(args, "rows") || Map.get(args["a"], "would raise")

  defp say(label, value) do
    IO.puts(label)
    value
  end
end

defmodule Trap.SharedLists do
  use Oban.Worker

  def perform(_job) do
    list = [1, 2, 3, 4]
    seed = [0]
    onto = Enum.reduce(list, seed, fn x, acc -> [x | acc] end)
    grown = Enum.reduce(list, [0], fn x, acc -> if x > 1, do: [x | acc], else: acc end)
    nested = Enum.reduce(list, [], fn _, acc -> [acc | acc] end)
    later = Enum.reduce(list, [], fn _, acc -> [fn -> length(acc) end | acc] end)

    walked = [double(list, seed), double(list), double(list), pairs(list, []), tails(list, []), wholes(list, [])]
    others = [history(list, [], []), rest_after(list), peek(list), renamed(list, 0), swap(list, seed)]
    {:ok, [onto, grown, nested, Enum.map(later, & &1.()), walked, others, list, seed]}
  end

  defp double(list, acc \\ [])
  defp double([], acc), do: acc
  defp double([h | t], acc) when h > 1, do: double(t, [h * 2 | acc])
  defp double([_ | t], out), do: double(t, out)

  defp pairs([a, b | rest], acc), do: pairs(rest, [[a, b] | acc])
  defp pairs(_, acc), do: acc

  defp tails([], acc), do: acc
  defp tails([_ | t], acc), do: tails(t, [t | acc])

  defp wholes([], acc), do: acc
  defp wholes([_ | t] = all, acc), do: wholes(t, [all | acc])

  defp history([], _, seen), do: seen
  defp history([h | t], acc, seen), do: history(t, [h | acc], [acc | seen])

  defp rest_after([]), do: []
  defp rest_after([h | t]), do: if(h == 2, do: t, else: rest_after(t))

  defp peek([]), do: nil

  defp peek([h | t]) do
    if h == 2 do
      case t do
        [next | _] -> next
        [] -> nil
      end
    else
      peek(t)
    end
  end

  defp renamed(items, sum) do
    case items do
      [] ->
        sum

      [h | t] ->
        items = [h, h]
        renamed(t, sum + Enum.sum(items))
    end
  end

  defp swap([], other), do: other
  defp swap([_ | t], other), do: swap(other, t)
end

defmodule Trap.StructTests do
  use Oban.Worker

  def perform(_job) do
    values = [{:ok, 1..2}, {:ok, %{first: 1}}, {:ok, Map.delete(1..2, :first)}, {:ok, ~D[2020-01-01]}, 5]
    {:ok, for(v <- values, do: [is_integer(last(v)), first(v), match?(["a", "b"], v), tagged(["a"]), tagged({"a"})])}
  end

  defp last(value), do: with({:ok, %Range{} = range} <- value, do: range.last)

  defp first(value) do
    start(elem(value, 1))
  rescue
    error -> inspect(error.__struct__)
  end

  defp start(%Range{first: first}), do: first
  defp tagged(tags), do: match?(["a"], tags)
end

# run: {"value": 0}
# run: {"value": 5}
# run: {"value": null}
defmodule Trap.Predicates do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"value" => value}}) do
    sure = small?(value)
    nested = %{a: %{b: %{c: value}}}
    answers = [sure && 1, sure || abs(-4), if(sure, do: sure, else: 6), not small?(value), if(loose?(value), do: 1, else: 2), nested.a.b.c]
    {:ok, [small?(value) or 3, answers, not loose?(value)]}
  end

  defp small?(nil), do: false
  defp small?(n), do: n < 3

  defp loose?(5), do: true
  defp loose?(other), do: other
end

# run: {"s": "kept"}
defmodule Trap.UnreadText do
  use Oban.Worker

  def perform(%{args: %{"s" => s}}) do
    tap("#{say(s)}", &is_nil/1)
    :ok
  end

  defp say(s), do: IO.puts(s)
end

# run: {"a": 1, "b": 1}
# run: {"a": 1, "b": -1}
# run: {"a": 0, "b": 1}
defmodule Trap.GuardedStep do
  use Oban.Worker

  def perform(%{args: %{"a" => a, "b" => b}}) do
    with 1 <- a, _ when b > 0 <- b do
      {:ok, "both"}
    else
      -1 -> {:ok, "negative"}
      _ -> {:ok, "other"}
    end
  end
end

# run: {"r": [1, 5]}
# run: {"r": [1, 0]}
# run: {"r": [2]}
# run: {"r": "x"}
# run: {"r": null}
defmodule Trap.DeepClause do
  use Oban.Worker

  def perform(%{args: %{"r" => r}}) do
    case r do
      nil ->
        {:ok, "none"}

      [first | rest] ->
        if first == 1 do
          for item <- rest, item > 1, do: IO.puts(item)
        end

        {:ok, first}

      "x" ->
        {:ok, "text"}
    end
  end
end

# run: {"n": 1}
# run: {"n": -1}
defmodule Trap.OkAsNone do
  use Oban.Worker

  def perform(%{args: %{"n" => n}}) do
    held = check(n)

    passed =
      case check(n) do
        :ok -> "passed"
        {:error, reason} -> inspect(reason)
      end

    seen = [held, held == nil, passed, relay(n), Enum.map([n], &check/1), check(n) || :none]
    IO.puts(inspect(seen))

    with :ok <- check(n), do: {:ok, "end"}
  end

  defp relay(n), do: if(n == 5, do: :ok, else: hd([check(n)]))
  defp check(n) when n > 0, do: :ok
  defp check(_), do: {:error, :negative}
end
