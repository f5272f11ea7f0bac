defmodule Endless do
  use Oban.Worker

  @all 1..1_000_000_000_000

  def timeout(%{args: %{"kind" => "ends"}}), do: :infinity
  def timeout(%{args: %{"kind" => "circle"}}), do: 2_000
  def timeout(_job), do: 100

  def perform(%{args: %{"kind" => kind, "n" => n}}), do: run(kind, n)

  defp run("tail", _), do: spin(0)
  defp run("circle", _), do: ping(0, -1)
  defp run("tree", _), do: fib(200)
  defp run("deep", _), do: descend(3_000)
  defp run("through_closure", _), do: fan(100)
  defp run("for", n), do: for(i <- 1..n, i < 0, do: i)
  defp run("each", n), do: Enum.each(1..n, fn i -> i * i end)
  defp run("to_list", n), do: listed(1..n)
  defp run("attribute", _), do: Enum.reduce(@all, 0, &max/2)
  defp run("drop", n), do: 1..n |> Stream.drop(n - 1) |> Enum.to_list()
  defp run("dates", n), do: Enum.count(Stream.cycle(Date.range(~D[2000-01-01], ~D[9000-01-01])), &(&1 == n))
  defp run("iterate", _), do: 0 |> Stream.iterate(&(&1 + 1)) |> Enum.find(&(&1 < 0))
  defp run("cycle", n), do: n in Stream.cycle([1])
  defp run("repeatedly", _), do: Stream.run(Stream.repeatedly(fn -> 1 end))
  defp run("unfold", _), do: 0 |> Stream.unfold(&{&1, &1}) |> Enum.sum()
  defp run("zip", _), do: [1] |> Stream.cycle() |> Stream.reject(&(&1 == 1)) |> Enum.zip([1])
  defp run("sleep", _), do: Process.sleep(3_600_000)
  defp run("sleep_for_ever", _), do: :timer.sleep(:infinity)
  defp run("ends", _), do: {:ok, [ping(0, 20_001), 1..20_000 == range(20_000), Enum.sum(range(200_000))]}

  defp run("resource", _) do
    Stream.resource(fn -> 0 end, fn n -> {[], n} end, fn _ -> IO.puts("went on") end)
    |> Stream.run()
  end

  defp run("nested_for", _) do
    items = List.duplicate(1, 5_000)
    for a <- items, b <- items, c <- items, a + b + c < 0, do: a
  end

  defp run("nested_closures", _) do
    items = List.duplicate(1, 5_000)
    Enum.each(items, fn a -> Enum.each(items, fn b -> count_over(items, a + b) end) end)
  end

  defp run("self_applied", _) do
    tree = fn f, n -> if n == 0, do: 0, else: f.(f, n - 1) + f.(f, n - 1) end
    tree.(tree, 100)
  end

  defp run("rescued", n) do
    try do
      spin(0)
    rescue
      _ -> IO.puts("went on")
    catch
      _, _ -> IO.puts("went on")
    after
      IO.puts("went on")
    end

    run("rescued", n)
  end

  defp spin(n), do: spin(n + 1)

  defp ping(last, last), do: :ping
  defp ping(n, last), do: pong(n + 1, last)

  defp pong(last, last), do: :pong
  defp pong(n, last), do: ping(n + 1, last)

  defp fib(n) when n < 2, do: n
  defp fib(n), do: fib(n - 1) + fib(n - 2)

  defp descend(0), do: spin(0)
  defp descend(n), do: 1 + descend(n - 1)

  defp fan(0), do: :ok
  defp fan(n), do: Enum.each([1, 2], fn _ -> fan(n - 1) end)

  defp listed(items), do: Enum.to_list(items)
  defp range(n), do: 1..n
  defp count_over(items, least), do: Enum.count(items, &(&1 > least))
end

defmodule Brief do
  use Oban.Worker

  def perform(%{args: %{"ids" => ids, "name" => name, "n" => n}}) do
    for id <- ids, id in 1..n, do: Shop.send(id, String.slice(name, 0..n))
    Enum.each(ids, fn id -> id |> Shop.lines() |> Enum.map(& &1.price) end)
    Shop.save(for id <- ids, part <- id.parts, do: part.name)
    {:ok, {Enum.map(1..10, &(&1 * 2)), Enum.slice(ids, 1..n), Enum.random(1..n)}}
  end
end
