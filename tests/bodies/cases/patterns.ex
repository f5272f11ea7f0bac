# run: {"v": true}
# run: {"v": 1}
# run: {"v": 1.0}
# run: {"v": 0}
# run: {"v": false}
# run: {"v": null}
# run: {"v": "1"}
defmodule Patterns.TrueOneAndOnePointZero do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"v" => v}}) do
    keyed = %{1 => :integer, 1.0 => :float, true => :boolean}
    {:ok, [kind(v), kind({v}), keyed[v], v == 1, v === 1, v in [1, false], [v] == [1]]}
  end

  defp kind(true), do: "true"
  defp kind(1), do: "one"
  defp kind(1.0), do: "float"
  defp kind({0}), do: "zero inside"
  defp kind({false}), do: "false inside"
  defp kind(nil), do: "nil"
  defp kind(_), do: "other"
end

# run: {"a": 1, "b": 1}
# run: {"a": 1, "b": 1.0}
# run: {"a": [1, {"k": 2}], "b": [1, {"k": 2}]}
# run: {"a": "k", "b": {"k": 5}}
defmodule Patterns.PinsAndRepeats do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"a" => same, "b" => same}}), do: {:ok, ["same", twice(same, 1)]}

  def perform(%Oban.Job{args: %{"a" => a, "b" => b}}) do
    case {a, b} do
      {_, %{^a => a}} -> {:ok, a}
      {b, ^b} -> {:ok, b}
    end
  end

  defp twice(x, x), do: true
  defp twice(_x, _y), do: false
end

# run: {"s": "order:12"}
# run: {"s": "é-x"}
# run: {"s": "ab"}
# run: {"s": "abcdef"}
# run: {"s": ""}
# run: {"s": 4}
defmodule Patterns.Binaries do
  use Oban.Worker

  @prefix "order:"

  def perform(%Oban.Job{args: %{"s" => s}}) do
    {:ok, [read(s), <<65, "b", 233::utf8, "#{s}"::binary>>, byte_size(<<258::16, 255>>)]}
  end

  defp read(@prefix <> id), do: ["order", id]
  defp read(<<letter::utf8, "-", rest::binary>>), do: [letter, rest]
  defp read(<<number::little-16>>), do: number

  defp read(<<head::binary-size(2), byte, _::binary>>),
    do: [head, byte, for(<<c <- head>>, do: c)]

  defp read(<<>>), do: "empty"
  defp read(_), do: "not a binary"
end

# run: {"s": "\u0002abc", "n": 1}
# run: {"s": "\u0004abc", "n": 4}
# run: {"s": "\u0009abc", "n": 2}
# run: {"s": "\u0009abc", "n": -1}
# run: {"s": "\u0009abc", "n": "2"}
# run: {"s": [], "n": 0}
defmodule Patterns.VariableSizes do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"s" => s, "n" => n}}) do
    case s do
      <<size, data::binary-size(size), rest::binary>> -> {:ok, ["counted", data, rest]}
      <<all::binary-size(n)>> -> {:ok, ["exact", all]}
      <<_::binary-size(n), rest::binary>> when rest != "" -> {:ok, ["skipped", rest]}
    end
  end
end

# run: {"xs": [[2], 2]}
# run: {"xs": []}
# run: {"xs": [1]}
# run: {"xs": [1, 2, 3, 4]}
# run: {"xs": [97, 98]}
# run: {"xs": ["a", "b"]}
# run: {"xs": "ab"}
# run: {"xs": {"0": 1}}
defmodule Patterns.Lists do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"xs" => xs}}) do
    case xs do
      ~c"ab" -> {:ok, "charlist"}
      ~w(a b) -> {:ok, "words"}
      [1] ++ [] -> {:ok, "one"}
      [same | same] -> {:ok, same}
      [first | [second | _] = rest] = all -> {:ok, [first, second, rest, all]}
      {} -> {:ok, "tuple"}
      [] -> {:ok, "empty"}
    end
  end
end

# run: {"n": 1}
# run: {"n": 2}
# run: {"n": 3}
defmodule Patterns.Structs do
  use Oban.Worker

  defstruct name: "anonymous", tags: [], size: 2 * 3

  @partial %{size: 6}

  def perform(%Oban.Job{args: %{"n" => n}}) do
    base = %__MODULE__{tags: [n]}
    value = Enum.at([%__MODULE__{base | name: "x"}, %{size: 6}, ~D[2024-02-29]], n - 1)
    built = struct(__MODULE__, name: "y", unknown: 1)
    {:ok, [describe(value), match?(@partial, value), Map.from_struct(built), rename(value)]}
  end

  defp describe(%__MODULE__{name: name}), do: name
  defp describe(%same{name: same}), do: "named after its module"
  defp describe(%module{year: year}), do: [inspect(module), year]
  defp describe(%{}), do: "map"

  defp rename(value) do
    %__MODULE__{value | name: "z"}.name
  rescue
    BadStructError -> "not ours"
  end
end

# run: {"v": "abc"}
# run: {"v": [1, 2]}
# run: {"v": {"a": 1}}
# run: {"v": 4}
# run: {"v": 4.0}
# run: {"v": null}
# run: {"v": true}
defmodule Patterns.Guards do
  use Oban.Worker

  defguardp is_even(n) when is_integer(n) and rem(n, 2) == 0

  def perform(%Oban.Job{args: %{"v" => v}}), do: {:ok, [first(v), second(v), third(%{v: v})]}

  defp first(v) when length(v) > 1 or map_size(v) > 0, do: "raising hides the right side"
  defp first(v) when length(v) > 1 when map_size(v) > 0, do: "a second guard is tried"
  defp first(v) when is_even(v), do: "even"
  defp first(v) when v, do: "only true passes"
  defp first(_), do: "none"

  defp second(v) when v in 1..10, do: "in range"
  defp second(v) when not is_nil(v) and v > 100, do: "sorts after numbers"
  defp second(v) when not (v + 1 > 0), do: "never"
  defp second(_), do: "none"

  defp third(map) when map.missing == 1, do: "never"
  defp third(map) when is_map_key(map.v, "a"), do: "has a"
  defp third(_), do: "none"
end

# run: {"hive": 1, "unit": "kilo"}
# run: {"id": 2} attempt 3
defmodule Patterns.TheJob do
  use Oban.Worker, max_attempts: 3

  def perform(%{"hive" => _}), do: {:cancel, :not_the_args}
  def perform(%Job{args: %{hive: _}}), do: {:cancel, :atom_key}
  def perform(%Job{args: %{"unit" => :kilo}}), do: {:cancel, :atom_value}

  def perform(%Job{attempt: last, max_attempts: last} = job),
    do: perform(%{job | attempt: 1, args: %{hive: 1}})

  def perform(%_{args: args} = job) do
    %{attempt: attempt} = job
    {:ok, [args[:hive], attempt, tries(job), tries(%{attempt: 9}), Map.get(job, :max_attempts)]}
  end

  defp tries(job), do: job.attempt
end

# run: {"n": 2} attempt 2
# run: {}
defmodule Patterns.LegacyPerform do
  use Oban.Worker

  def perform(%{"n" => n}, job), do: {:ok, n * job.attempt}
  def perform(_args, %Oban.Job{attempt: 1}), do: :discard
end

# run: {"n": 2}
defmodule Patterns.PerformWithADefault do
  use Oban.Worker

  def perform(job, factor \\ 10), do: {:ok, job.args["n"] * factor}
end

# run: {"a": 1, "b": 2}
# run: {"b": 2}
defmodule Patterns.KeyWithTwoNames do
  use Oban.Worker

  def perform(%{args: args}) do
    case args do
      %{"a" => one = other, "b" => b} -> {:ok, [is_nil(one), is_nil(other), b]}
      _ -> {:ok, "no key"}
    end
  end
end
