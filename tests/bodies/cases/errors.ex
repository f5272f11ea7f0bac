# run: {"do": "return"}
# run: {"do": "raise"}
# run: {"do": "argument"}
# run: {"do": "own"}
# run: {"do": "default"}
# run: {"do": "match"}
# run: {"do": "throw"}
# run: {"do": "exit"}
# run: {"do": "other"}
defmodule Errors.EveryWayOut do
  use Oban.Worker

  defmodule Declined do
    defexception message: "declined", code: 0
  end

  def perform(%Oban.Job{args: %{"do" => action}}) do
    act(action)
  rescue
    error in [RuntimeError, ArgumentError] -> {:ok, Exception.message(error)}
    error in Declined -> {:ok, [error.message, error.code]}
    error in MatchError -> {:ok, error.term}
  catch
    {:stop, reason} -> {:cancel, reason}
    :exit, reason -> {:ok, ["exit", reason]}
  after
    IO.puts("after")
  end

  defp act("return"), do: {:error, :not_an_exception}
  defp act("raise"), do: raise("plain #{1}")
  defp act("argument"), do: raise(ArgumentError, message: "bad")
  defp act("own"), do: raise(Declined, code: 7)
  defp act("default"), do: raise(%Declined{message: "built"})
  defp act("match"), do: {:ok, _} = Enum.at([[1]], 0)
  defp act("throw"), do: Enum.each([1], fn n -> throw({:stop, n}) end)
  defp act("exit"), do: exit(:shutdown)
end

# run: {"n": 0}
# run: {"n": 1}
# run: {"n": 2}
# run: {"n": 4}
defmodule Errors.ElseIsNotProtected do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"n" => n}}) do
    value =
      try do
        div(4, n)
      rescue
        _ -> "rescued"
      else
        4 -> "four"
        2 -> raise "from else"
      after
        IO.puts("after")
      end

    {:ok, value}
  rescue
    error -> {:ok, inspect(error.__struct__)}
  end
end

# run: {"v": 1}
# run: {"v": "a"}
defmodule Errors.HeadIsNotProtected do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"v" => v}}), do: {:ok, check(v)}

  defp check(v) when is_integer(v) do
    inner(v)
  catch
    kind, error -> [kind, Exception.message(error)]
  end

  defp inner(v) do
    raise "first #{v}"
  rescue
    error -> reraise %{error | message: error.message <> "!"}, __STACKTRACE__
  end
end

# run: {"xs": [1, 0, 2]}
defmodule Errors.InsideLoops do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"xs" => xs}}) do
    total =
      Enum.reduce(xs, 0, fn x, sum ->
        try do
          sum + div(10, x)
        rescue
          ArithmeticError -> sum
        after
          IO.puts(sum)
        end
      end)

    {:ok, [total, retry(3)]}
  end

  defp retry(left) do
    if left > 0, do: raise("again"), else: "done"
  rescue
    _ -> retry(left - 1)
  end
end

# run: {"kind": "case"}
# run: {"kind": "cond"}
# run: {"kind": "fn"}
# run: {"kind": "field"}
# run: {"kind": "update"}
# run: {"kind": "arity"}
# run: {"kind": "concat"}
# run: {"kind": "enumerate"}
defmodule Errors.TheLanguagesOwn do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"kind" => kind} = args}) do
    fail(kind, args)
  rescue
    error -> {:ok, inspect(error.__struct__)}
  end

  defp fail("case", args), do: case(args, do: ([] -> :ok))
  defp fail("cond", args), do: cond(do: (args == 1 -> :ok))
  defp fail("fn", args), do: Enum.each([args], fn [] -> :ok end)
  defp fail("field", args), do: Map.new(args).kind
  defp fail("update", args), do: %{args | missing: 1}
  defp fail("arity", args), do: Enum.at([& &1], 0).(args, args)
  defp fail("concat", args), do: "a" <> args
  defp fail("enumerate", args), do: for(x <- args["kind"], do: x)
end

# run: {"n": 0}
# run: {"n": 1}
# run: {"n": 2}
# run: {"n": 3}
# run: {"n": 4}
# run: {"n": 5}
# run: {"n": 6}
# run: {"n": 7}
defmodule Errors.Outcomes do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"n" => n}}) do
    tag = Enum.at([:ok, :error, :cancel, :discard, :snooze], n)
    if tag, do: {tag, n}, else: Enum.at([{:ok, {1, 2}}, [:error, 1], {:error, 1, 2}], n - 5)
  end
end
