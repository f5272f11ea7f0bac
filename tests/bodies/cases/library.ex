# run: {"name": "fast"}
# run: {"name": "slow"}
defmodule Library.ExistingAtoms do
  use Oban.Worker

  @modes ~w(fast slow)a

  def perform(%Oban.Job{args: %{"name" => name}}),
    do: {:ok, String.to_existing_atom(name) in @modes}
end

# run: {"v": 1}
# run: {"v": {"a": 1}}
defmodule Library.LoggingEvaluatesItsMessage do
  use Oban.Worker

  require Logger

  def perform(%Oban.Job{args: %{"v" => v}}) do
    Logger.metadata(value: v)
    Logger.debug(fn -> "lazy #{inspect(v)}" end)
    {:ok, [Logger.info("#{__MODULE__} got #{v}", size: 1), inspect(__MODULE__)]}
  end
end

# run: {"xs": [3, 1, 2], "s": "né"}
defmodule Library.LoopsAndTheirValues do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"xs" => xs, "s" => s}}) do
    {small, large} = {1, 2}
    {small, large} = {large, small}

    {count, seen} =
      Enum.reduce(xs, {0, []}, fn
        x, {count, seen} when x > 1 -> {count + 1, [x | seen]}
        _, state -> state
      end)

    xs =
      Enum.reduce(xs, xs, fn x, acc ->
        acc = acc || []
        Enum.reduce(xs, acc, fn y, inner -> if x < y, do: inner ++ acc, else: inner end)
      end)

    pairs = Enum.map(%{"b" => 1, "a" => 2}, fn {key, value} -> [key, value] end)
    letters = for <<letter::utf8 <- s>>, do: letter
    {:ok, [small, large, count, seen, length(xs), pairs, letters, Enum.each([], & &1)]}
  end
end

# run: {"v": "50%s", "w": 2}
# run: {"v": [], "w": null}
# run: {"v": {}, "w": 1}
# run: {"v": 1, "w": {"a": 1}}
defmodule Library.LoggingWithValues do
  use Oban.Worker

  require Logger

  def perform(%Oban.Job{args: %{"v" => v, "w" => w}}) do
    Logger.error("100% of #{v}")
    Logger.error("#{v} and " <> "#{w}, or #{inspect(w)}")
    Logger.error("#{v}", List.wrap(w && {:w, w}))
  end
end

# run: {"row": {"a": 1}}
# run: {"row": null}
# run: {"row": [1]}
# run: {"row": "text"}
defmodule Library.LookupsFailWhereTheyStand do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"row" => row}}) do
    {:ok, [is_list(row) || row["a"], try(do: row["b"], rescue: (e -> inspect(e.__struct__)))]}
  end
end
