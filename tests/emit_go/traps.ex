# run: {"v": 1}
# run: {"v": 1.0}
# run: {"v": true}
# run: {"v": "1"}
# run: {"v": "ok"}
# run: {"v": null}
# run: {"v": [1]}
# run: {"v": {}}
defmodule Trap.Constants do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"v" => v}}) do
    tag = :ok
    text = "ok"
    one = 1
    none = []

    {:ok,
     [kind(v), tag == "ok", text == :ok, one === 1.0, one == 1.0, none == nil, v in [1, "ok", nil]]}
  end

  defp kind(v) do
    case v do
      1 -> "integer"
      1.0 -> "float"
      true -> "true"
      "1" -> "text"
      nil -> "nil"
      _ -> "other"
    end
  end
end

# run: {"n": 9223372036854775807}
# run: {"n": 1.5}
# run: {"n": true}
defmodule Trap.Numbers do
  use Oban.Worker

  @huge 9_223_372_036_854_775_808

  def perform(%Oban.Job{args: %{"n" => n}, attempt: attempt}) do
    {:ok, [n + attempt, n === @huge - 1, match?(9_223_372_036_854_775_808, n + 1), 2.0, attempt / 2]}
  end
end

# run: {"v": []}
# run: {"v": [{"a": 1}]}
# run: {"v": [2, 2, 3]}
# run: {"v": 503}
# run: {"v": null}
# run: {"v": "id:7"}
# run: {"v": "abcd"}
# run: {"v": 2}
defmodule Trap.Shapes do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"v" => v}}) do
    tag = String.to_atom("ok")
    values = [v, {tag, v}, {:error, {:http, v}}, {v, v}, {1, v, 3}, {1, 2, 3, v}, [v | [v, 2]], %{a: v}]
    {:ok, Enum.map(values, &shape/1)}
  end

  defp shape([]), do: "empty"
  defp shape([%{"a" => a}]), do: "one map #{a}"
  defp shape([same, same | rest]), do: "twice, then #{length(rest)}"
  defp shape({:ok, [first | _]}), do: "ok list #{inspect(first)}"
  defp shape({:ok, _}), do: "ok"
  defp shape({:error, {:http, status}}) when status in 500..599, do: "retry #{status}"
  defp shape({:error, _}), do: "error"
  defp shape({same, same}), do: "pair"
  defp shape({_, nil, _}), do: "triple of nil"
  defp shape({_, _, _, "id:" <> id}), do: "id #{id}"
  defp shape(%{a: nil}), do: "nil in a map"
  defp shape(%{b: _}), do: "never"
  defp shape(<<size, word::binary-size(2), _::binary>>), do: "bytes #{size} #{word}"
  defp shape(_), do: "other"
end

# run: {"v": [1, 2], "w": 1}
# run: {"v": 3, "w": 1}
# run: {"v": null}
# run: {"v": "a"}
# run: {}
defmodule Trap.Guards do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"v" => v, "w" => w}}) when length(v) > w, do: {:ok, "long"}
  def perform(%Oban.Job{args: %{"v" => v}}) when v === 1 and v === 2 and v === 3, do: {:ok, "never"}
  def perform(%Oban.Job{args: %{"v" => v}}) when is_nil(v) or is_nil(v), do: {:ok, "nil"}
  def perform(%Oban.Job{args: %{"v" => v}}) when v != "a" or v != "b", do: {:ok, "other"}
end

defmodule Trap.Text do
  use Oban.Worker

  @moduledoc """
  A "quoted" */ heading

    * one ``item''
    * another

  +build ignore
  """

  def perform(_job) do
    # +build ignore
    # */ go:embed "x" `y`
    long =
      "This sentence is much too long to stand on one line of Go, so the printer must break it " <>
        "somewhere,\nand it must not lose a single character when it does so: `a` \"b\" \\ %d é"

    {:ok, [long, byte_size(<<255, 256::16, "é">>)]}
  end
end

# run: {"ex": 1, "ok": 2}
defmodule Trap.Names do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"ex" => ex, "ok" => ok} = atom}) do
    {ctx, w, len, type, nil_, func, any} = {1, 2, 3, 4, 5, 6, 7}
    {:ok, slog} = Map.fetch(atom, "ex")
    {a_1, a1, été} = {"a_1", "a1", "summer"}
    runtime = [ex, ok, ctx, w, len, type, nil_, func, any, slog, a_1, a1, été, :atom, :"odd name?"]
    {:ok, runtime ++ [go(1), go(1, 2), go?(1), go!(1), init()]}
  end

  defp go(a), do: a
  defp go(a, b), do: a + b
  defp go?(a), do: a == 1
  defp go!(a), do: -a
  defp init, do: "init"
end

# run: {"x": 1}
# run: {"x": 5}
defmodule Trap.Rebinding do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"x" => x}}) do
    before = fn -> x end
    label = "a"
    label = [label]
    label = {:ok, label}
    {:ok, label} = label
    x = x + 1

    y =
      case x do
        2 ->
          x = x * 10
          x

        other ->
          other
      end

    {:ok, [before.(), x, y, label, Enum.map(closures(3, []), & &1.()), swap(3, "a", "b")]}
  end

  defp closures(0, acc), do: acc
  defp closures(n, acc), do: closures(n - 1, [fn -> n end | acc])

  defp swap(0, a, b), do: a <> b
  defp swap(n, a, b), do: swap(n - 1, b, a)
end

# run: {"n": 50001}
defmodule Trap.Deep do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"n" => n}}), do: {:ok, [count(n * 100, 0), even?(n), depth(n)]}

  defp count(0, total), do: total
  defp count(n, total), do: count(n - 1, total + 1)

  defp even?(0), do: true
  defp even?(n), do: odd?(n - 1)
  defp odd?(0), do: false
  defp odd?(n), do: even?(n - 1)

  defp depth(0), do: 0
  defp depth(n), do: 1 + depth(n - 1)
end

# run: {"how": "key"}
# run: {"how": "match"}
# run: {"how": "raise"}
# run: {"how": "argument"}
# run: {"how": "throw"}
# run: {"how": "exit"}
# run: {"how": "after"}
# run: {"how": "other"}
defmodule Trap.Failures do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"how" => how}}) do
    caught =
      try do
        rescued(how)
      catch
        :throw, value -> "threw #{value}"
        :exit, _ -> "exited"
      end

    {:ok, caught}
  end

  defp rescued(how) do
    fail(how)
  rescue
    e in [KeyError, MatchError] -> inspect(e.__struct__)
    FunctionClauseError -> "no clause"
    e in RuntimeError -> e.message
  after
    if how == "after", do: throw("last")
  end

  defp fail("key"), do: Map.fetch!(%{}, :a)
  defp fail("match"), do: {:ok, _} = String.to_atom("error")
  defp fail("raise"), do: raise("boom")
  defp fail("argument"), do: raise(ArgumentError, "not rescued")
  defp fail("throw"), do: throw("up")
  defp fail("exit"), do: exit(:normal)
  defp fail("after"), do: "lost"
end

# run: {"v": 1}
# run: {"v": 2}
# run: {"v": 3}
# run: {"v": 4}
defmodule Trap.Order do
  use Oban.Worker

  # Whichever part is evaluated first throws.
  def perform(%Oban.Job{args: %{"v" => v}}) do
    _unused = %{a: step(v, 1), b: if(v, do: step(v, 2)), c: [step(v, 3)]}
    {:ok, "none"}
  catch
    first -> {:ok, first}
  end

  defp step(from, n), do: if(n >= from, do: throw(n), else: n)
end

# run: {}
# run: {"a": "x"}
# run: {"a": "2"}
# run: {"a": "2", "b": 1, "c": 3}
# run: {"a": "2", "b": 3, "c": 1}
defmodule Trap.Steps do
  use Oban.Worker

  def perform(%Oban.Job{args: args}) do
    with {:ok, a} <- Map.fetch(args, "a"),
         {:ok, a} when is_integer(a) <- parse(a),
         %{"b" => b, "c" => c} when b < c <- args do
      {:ok, for(n <- b..c, {:ok, m} <- [{:ok, n}, :skip], m != a, do: m * 2)}
    else
      :error -> {:cancel, :missing}
      {:error, reason} -> {:error, reason}
      _ -> {:snooze, 5}
    end
  end

  defp parse(text) do
    case Integer.parse(text) do
      {n, ""} -> {:ok, n}
      _ -> {:error, :syntax}
    end
  end
end

# run: {"op": "add", "a": 1, "b": 2}
# run: {"op": "add", "a": 1}
# run: {"op": "neg", "a": 1}
# run: {"op": ["add"]}
# run: {}
defmodule Trap.Dispatch do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"op" => "add", "a" => a, "b" => b}}), do: {:ok, a + b}
  def perform(%Oban.Job{args: %{"op" => "neg", "a" => op}}), do: {:ok, -op}
  def perform(%Oban.Job{args: %{"op" => "add"}}), do: {:ok, "too few"}
end

# run: {"words": ["b", "a"]}
defmodule Trap.Pipeline do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"words" => words}}) do
    first = fn -> hd(words) end

    words =
      add_a_word_with_a_long_name(words, "the first of the added words")
      |> add_a_word_with_a_long_name(first.() <> " was first before any was added")

    total = Enum.reduce(words, 0, fn word, total -> if word == "a", do: total, else: total + 1 end)
    {:ok, [words, total]}
  end

  defp add_a_word_with_a_long_name(words, word), do: [word | words]
end

# run: {"tag": "error"}
# run: {"tag": "other"}
defmodule Trap.PairThatMayFail do
  use Oban.Worker

  def perform(%{args: %{"tag" => tag}}) do
    case pair(tag) do
      {:error, count} -> {:ok, ["error", count]}
      {_, count} -> {:ok, count}
    end
  end

  defp pair("none"), do: {:error, 0}
  defp pair(tag), do: {String.to_atom(tag), 1}
end

# run: {"n": 0}
# run: {"n": 3}
defmodule Trap.TypedLists do
  use Oban.Worker

  def perform(%{args: %{"n" => n}}) do
    names = names(n)
    both = names ++ ["z"]
    longer = names ++ ["y"]
    day = Date.add(~D[2030-01-31], 30)

    {:ok,
     [
       [names == [], Enum.empty?(names), length(both), Enum.join(both, "+"), longer],
       [Enum.chunk_every(names, 2), hd(both) in ["a", "q", "r", "s"], tag(n)],
       [Date.to_iso8601(day), Date.compare(day, ~D[2030-03-02]) == :eq]
     ]}
  end

  defp names(0), do: []
  defp names(_), do: ["a", "b", "c"]
  defp tag(n), do: "#{if n == 0, do: :none, else: Some}"
end

# run: {}
defmodule Trap.TypedTimes do
  use Oban.Worker

  @days 2

  def perform(_job) do
    start = moment()
    later = DateTime.add(start, -@days, :day)
    whole = DateTime.truncate(DateTime.add(later, 90), :second)
    {:ok, [later, whole, DateTime.to_date(whole), DateTime.compare(whole, start) == :lt]}
  end

  defp moment, do: ~U[2030-03-01 23:59:00.120Z]
end

# run: {"n": 0}
# run: {"n": 1}
# run: {"n": 2}
# run: {"n": 3}
defmodule Trap.ResultsHandedOn do
  use Oban.Worker

  def perform(%{args: %{"n" => n}}) do
    chosen = if n == 2, do: {:cancel, :two}, else: check(n)
    last = Enum.reduce([0, n], {:ok, "start"}, fn m, acc -> with {:ok, _} <- acc, do: check(m) end)
    {:ok, [describe(chosen), describe(check(n)), describe(last), inspect(chosen)]}
  rescue
    error -> {:ok, Exception.message(error)}
  end

  defp check(0), do: {:ok, "zero"}
  defp check(3), do: raise("three")
  defp check(n), do: {:error, n}

  defp describe({:ok, text}), do: text
  defp describe({:error, n}), do: n
  defp describe(other), do: inspect(other)
end

# run: {"n": 0}
# run: {"n": 1}
defmodule Trap.AlwaysFails do
  use Oban.Worker

  def perform(%{args: %{"n" => n}}) do
    {:error, reason} = refuse(n)
    {:ok, reason}
  rescue
    error -> {:ok, Exception.message(error)}
  end

  defp refuse(0), do: raise("zero")
  defp refuse(n), do: {:error, n}
end
