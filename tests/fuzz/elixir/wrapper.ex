defmodule Base do
  defmacro __using__(opts) do
    {name, opts} = Keyword.pop(opts, :name, :enqueue)
    quote do
      use Oban.Worker, unquote(Keyword.merge([queue: :mail, max_attempts: 3], opts))
      def unquote(name)(args, opts \\ []), do: args |> new(opts) |> Oban.insert()
      defoverridable Oban.Worker
    end
  end
end
defmodule Shop.Send do
  @period 5 * 60
  use Base, unique: [period: @period, keys: [:id], states: :incomplete], tags: ~w(a b)
  def perform(%Job{args: %{"id" => id} = args}) when is_integer(id), do: {:ok, args["to"]}
  def new(args, opts), do: super(Map.put(args, :v, 1), Keyword.put_new(opts, :priority, 2))
  def backoff(%{attempt: n}), do: trunc(:math.pow(n, 2)) + :rand.uniform(9)
  def timeout(_), do: :timer.seconds(30)
end
