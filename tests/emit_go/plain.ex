defmodule Shop.Failed do
  defexception [:message, :error]
  def exception(opts), do: %__MODULE__{message: opts[:step], error: opts[:error]}
end

defmodule Shop.Options do
  use Oban.Worker

  def perform(%{args: %{"id" => id}}) when is_integer(id) do
    {:ok,
     [
       Shop.Echo.shown(zone: "a", id: id),
       Shop.Echo.shown(limit: 1),
       Shop.Echo.shown(%{"b" => nil, "a" => [1]}),
       Shop.Echo.shown(id: id, limit: 2),
       Shop.Echo.shown(Shop.S3),
       Shop.Echo.shown([])
     ]}
  end
end

defmodule Shop.Jobs do
  use Oban.Worker

  def perform(_job) do
    jobs = [Shop.Options.new(%{id: 1}), Shop.Options.new(%{"id" => 2, "n" => nil}, priority: 3)]
    {:ok, Enum.map([new(%{}) | jobs], &inspect(Map.take(Oban.insert!(&1), [:args])))}
  end
end

defmodule Shop.Raises do
  use Oban.Worker

  def perform(%{args: %{"rescue" => true}}) do
    fail()
  rescue
    error in Shop.Failed -> {:ok, [error.message, error.error]}
  end

  def perform(_job), do: fail()

  defp fail, do: raise(Shop.Failed, step: "sync", error: 7)
end

defmodule Shop.Sets do
  use Oban.Worker

  def perform(%{args: %{"id" => id}}) do
    seen = with_next(MapSet.new([1, "a"]), id)
    {:ok, [MapSet.to_list(MapSet.difference(seen, MapSet.new(["a"]))), MapSet.member?(seen, 1.0)]}
  end

  def enqueue(id), do: Oban.insert(new(%{id: id}))

  defp with_next(seen, id), do: MapSet.put(seen, id)
end

defmodule Shop.Natives do
  use Oban.Worker

  @query """
  SELECT 1
  \tFROM "orders"
  WHERE a = '\\n'
  """

  def perform(%Oban.Job{attempted_at: %DateTime{} = at, attempt: attempt}) do
    day = DateTime.to_date(at)
    later = DateTime.add(at, 36, :hour)
    words = String.trim(" b,a,#{attempt} ")

    [1, 2, 3]
    |> Stream.each(fn n -> if n > 1, do: Shop.Echo.shown(Shop.Echo.shown(n)) end)
    |> Stream.run()

    {:ok,
     [
       elem(at.microsecond, 1),
       [DateTime.diff(later, at), DateTime.diff(at, later, :day), :timer.minutes(2)],
       Date.diff(Date.add(day, -400), day),
       Date.day_of_week(day) == Date.day_of_week(day, :monday),
       DateTime.to_unix(at) == DateTime.to_unix(at, :second),
       NaiveDateTime.truncate(DateTime.to_naive(at), :second).microsecond == {0, 0},
       Enum.sort(String.split(words, ",")),
       String.replace_prefix(String.replace(words, ",", "-"), "b", ""),
       "#{attempt * 10_000_000_000 * 10_000_000_000}",
       @query
     ]}
  end
end
