# run: {"v": 0}
# run: {"v": ""}
# run: {"v": []}
# run: {"v": {}}
# run: {"v": null}
# run: {"v": false}
# run: {"v": true}
defmodule Control.Truth do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"v" => v}}) do
    chosen =
      cond do
        is_nil(v) -> "nil"
        found = v -> [found]
        :otherwise -> "false"
      end

    strict = Enum.map([fn -> v and 1 end, fn -> v or 1 end, fn -> not v end], &attempt/1)
    kept = [Enum.filter([v], & &1), for(x <- [v], x, do: x), for(x <- [v], y = x, do: y)]
    {:ok, [chosen, v || "default", v && "then", !v, unless(v, do: "no"), strict, kept]}
  end

  defp attempt(function) do
    function.()
  rescue
    error -> inspect(error.__struct__)
  end
end

# run: {"fail": 0}
# run: {"fail": 1}
# run: {"fail": 2}
# run: {"fail": 3}
# run: {"fail": 6}
defmodule Control.With do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"fail" => fail}}) do
    a = :outer

    inner =
      with {:ok, a} <- step(1, fail),
           b = a + 1,
           {:ok, c} when c > 0 <- step(2, fail) do
        [a, b, c]
      else
        {:error, 1} -> [a, "first"]
        {:error, _} = error -> inspect(error)
      end

    plain = with {:ok, a} <- step(1, fail), {:ok, _} <- step(2, fail), do: a
    {:ok, [inner, inspect(plain), long(fail), partial(fail)]}
  end

  defp long(fail) do
    with {:ok, a} <- step(1, fail),
         {:ok, b} <- step(2, fail),
         {:ok, _} <- step(4, fail),
         {:ok, _} <- step(5, fail),
         {:ok, c} <- step(6, fail) do
      a + b + c
    else
      {:error, n} -> "failed at #{n}"
    end
  end

  defp partial(fail) do
    with {:ok, _} <- step(3, fail), do: "passed", else: (:never -> "never")
  rescue
    error in WithClauseError -> inspect(error.term)
  end

  defp step(n, n), do: {:error, n}
  defp step(n, _), do: {:ok, n}
end

# run: {"xs": [1, 2, 2, 3], "m": {"b": 1, "a": 2, "B": 3}}
# run: {"xs": [1, "a"], "m": {}}
defmodule Control.For do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"xs" => xs, "m" => m}}) do
    total =
      for x <- xs, is_integer(x), reduce: 0 do
        0 -> x
        sum -> sum * 10 + x
      end

    {:ok,
     [
       total,
       for(x <- xs, y <- [:a, :b], x != 2, do: "#{x}#{y}"),
       for(x <- xs, uniq: true, do: x),
       for({key, value} <- m, into: %{"z" => 0}, do: {key <> "!", value}),
       for({key, _} <- m, into: "", do: key),
       for({:ok, x} <- [ok: 1, error: 2, ok: 3], do: x),
       for(n <- 10..1//-4, do: n),
       for(x when rem(x, 2) == 1 <- xs, do: x)
     ]}
  end
end

# run: {"n": 60000}
defmodule Control.DeepRecursion do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"n" => n}}) do
    {:ok, [count(n, 0), even?(n), depth(n), all?(n), swap(5, :a, :b), sum(Enum.to_list(1..5000))]}
  end

  defp count(n, total) do
    n = n - 1
    if n < 0, do: total, else: count(n, total + 1)
  end

  defp even?(0), do: true
  defp even?(n), do: odd?(n - 1)
  defp odd?(0), do: false
  defp odd?(n), do: even?(n - 1)

  defp depth(0), do: 0
  defp depth(n), do: 1 + depth(n - 1)

  defp all?(n), do: n == 0 or all?(n - 1)

  defp swap(0, a, b), do: [a, b]
  defp swap(n, a, b), do: swap(n - 1, b, a)

  defp sum([]), do: 0
  defp sum([head | tail]), do: head + sum(tail)
end

# run: {"xs": [3, 1, 2]}
defmodule Control.Functions do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"xs" => xs}}) do
    sign = fn
      0 -> "zero"
      n when n > 0 -> "positive"
    end

    add = fn a -> fn b -> a + b end end

    {:ok,
     [
       [sign.(0), sign.(2), add.(1).(2), (&[&2, &1]).(1, 2), (fn -> :now end).()],
       [Enum.reduce(xs, &+/2), Enum.sort(xs, &Kernel.>=/2), Enum.map(xs, &to_string/1)],
       xs |> Enum.map(&pad(&1, "-")) |> Enum.join() |> then(&{&1}) |> elem(0) |> Kernel.<>("."),
       xs |> tap(&IO.puts(length(&1))) |> hd() |> case(do: (3 -> "three")),
       [pad(1), Enum.map(xs, &pad/1), Enum.map(xs, &"<#{&1}>"), Enum.map(xs, &%{n: &1})]
     ]}
  end

  defp pad(value, filler \\ "0"), do: filler <> "#{value}"
end

# run: {"a": 7, "b": -2}
# run: {"a": -7, "b": 2}
# run: {"a": 9007199254740993, "b": 1}
# run: {"a": 1, "b": 0}
# run: {"a": 7.0, "b": 2}
# run: {"a": true, "b": 1}
defmodule Control.Arithmetic do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"a" => a, "b" => b}}) do
    {:ok, [div(a, b), rem(a, b), round(a / b), trunc(a / b), -a, a * a * a, 2 ** 70, 0x1F + ?a]}
  end
end

# run: {"v": null}
# run: {"v": 1.0}
# run: {"v": [104, "i"]}
# run: {"v": {"a": 1}}
defmodule Control.Text do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"v" => v}}) do
    heredoc = """
      indented \
    #{v} "quoted" {braces} %d \\n
    """

    sigils = [~s(a\t#{v}), ~S(a\t#{v}), ~w(a#{v} b)a, ~w(x y)a, ~c"a#{v}", :"k#{v}"]
    moments = [~D[2024-01-02], ~T[03:04:05], ~N[2024-01-02 03:04:05], ~U[2024-01-02 03:04:05Z]]

    {:ok,
     [heredoc, sigils, moments, nil["a"]["b"], [a: 1, a: 2][:a], Regex.run(~r/(\d)\//, "1/")]}
  end
end

# run: {"id": 2, "again": true}
# run: {"id": 2}
# run: {"again": true}
defmodule Control.PerformCallsItself do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"id" => id, "again" => true}}) do
    with {:ok, first} <- perform(%Oban.Job{args: %{"id" => id + 1}}),
         {:ok, second} <- perform(%Oban.Job{args: %{"id" => {:no, :json}}, attempt: 9}) do
      {:ok, [first, second]}
    end
  end

  def perform(%Oban.Job{args: %{"id" => id}}), do: {:ok, inspect(id)}
end

# run: {"id": 2}
defmodule Control.PerformRefusesAPlainMap do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"id" => id}}), do: perform(%{args: %{"next" => id}})
  def perform(%Oban.Job{args: %{"next" => id}}), do: {:ok, id}
end

# run: {"xs": [1], "v": 1}
# run: {"xs": [1], "v": null}
defmodule Control.ClosureInTheElseOfAWith do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"xs" => xs, "v" => v}}) do
    with {:ok, _} <- if(v, do: {:ok, v}, else: :none), {:error, _} <- {:ok, xs} do
      :ok
    else
      other -> {:ok, Enum.count(xs, fn 1 -> other end)}
    end
  end
end
