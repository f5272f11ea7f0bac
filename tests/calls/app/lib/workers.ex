defmodule Lab.Same do
  @moduledoc "Each case must end as it does in Elixir."
  use Oban.Worker
  import Ecto.Query
  alias Lab.Repo

  @queues ["default", "other"]

  def perform(%{args: %{"case" => name}} = job), do: {:ok, Lab.show(check(name, job))}

  defp check("values come back", _job), do: Lab.values()
  defp check("values read here", _job), do: Enum.map(Lab.values(), &inspect/1)

  defp check("values made here", _job),
    do: [3 ** 50, -(2 ** 63), 2 ** 63, 1.5, <<255>>, %{1 => 2}]

  defp check("a set made here", _job), do: Lab.same?(MapSet.new([1, :a]), Enum.at(last(), 1))
  defp check("a regex made here", _job), do: Lab.matches?(~r/^a+$/i, "aA")
  defp check("a regex from there", _job), do: "xAA" =~ List.last(last())
  defp check("a struct changed here", _job), do: Map.to_list(%{Lab.account() | name: "Bo"})
  defp check("the job", job), do: Lab.describe_job(job)
  defp check("iodata", _job), do: {IO.iodata_to_binary(Lab.iodata()), Lab.iodata()}
  defp check("one process", _job), do: {Lab.me() == Lab.me(), Lab.reference() == Lab.reference()}
  defp check("handles come back", _job), do: Lab.same?(Lab.me(), Map.fetch!(%{a: Lab.me()}, :a))
  defp check("a handle as a key", _job), do: Map.get(%{Lab.me() => 1}, Lab.me())

  defp check("a pid", _job),
    do: {is_pid(Lab.me()), String.starts_with?(inspect(Lab.me()), "#PID<")}

  defp check("a closure", _job), do: Lab.run(fn value -> {value, Lab.echo(2)} end, 1)
  defp check("a port as a closure", _job), do: Lab.run(&Lab.echo/1, 5)
  defp check("a closure comes back", _job), do: Lab.echo(fn value -> value + 1 end).(1)
  defp check("deep callbacks", _job), do: descend(1500)
  defp check("protocols", _job), do: {"#{Lab.money()}", inspect([Lab.account()])}
  defp check("an enumerable struct", _job), do: Enum.map(Lab.page(), &(&1 * 2))
  defp check("a stream from there", _job), do: Lab.numbers() |> Stream.map(&(-&1)) |> Enum.take(2)
  defp check("a stream goes back", _job), do: Lab.first(Stream.map(Lab.numbers(), &(-&1)), 2)
  defp check("a variable module", _job), do: Application.get_env(:lab, :greeter).greet("Ada")
  defp check("a setting", _job), do: Application.get_env(:lab, :region)
  defp check("raises", _job), do: Enum.map([:raise, :erlang, :throw, :exit], &failure/1)
  defp check("a query", _job), do: Repo.all(select(in_queues(limit()), [j], j.args))

  defp check("a function from there", _job) do
    add = Lab.adder(2)
    {add.(1), is_function(add, 1), Enum.map([1, 2], add), Lab.same?(add, Lab.adder(2))}
  end

  defp check("a tenant", _job) do
    Lab.put_tenant("acme")
    Lab.run(fn -> Lab.tenant() end)
  end

  defp check("a closure that is kept", _job) do
    Lab.keep(fn value -> value * 2 end)
    Lab.run_kept(21)
  end

  defp check("raises in a closure", _job) do
    [
      Lab.rescuing(fn -> raise ArgumentError, "no" end),
      Lab.rescuing(fn -> Keyword.fetch!([], Lab.echo(:a)) end),
      Lab.rescuing(fn -> throw(:up) end),
      Lab.rescuing(fn -> exit(:out) end),
      Lab.rescuing(fn -> Lab.fail(:raise) end)
    ]
  end

  defp check("a commit", _job) do
    Repo.transaction(fn -> Enum.each(["a", "b"], &Repo.insert/1) end)
  end

  defp check("a rollback", _job) do
    Repo.transaction(fn ->
      Repo.insert("a")
      Repo.rollback(:sorry)
      Repo.insert("b")
    end)
  end

  defp check("tasks overlap", _job) do
    Lab.put_tenant("top")

    Lab.in_tasks(["a", "b", "c"], fn name ->
      before = Lab.put_tenant(name)
      Lab.meet(3)
      {before, Lab.tenant()}
    end) ++ [Lab.tenant()]
  end

  defp check("a task is killed", _job) do
    {Lab.give_up_on(fn -> Lab.pause(60_000) && Lab.note("woke") end), Lab.echo(1)}
  end

  defp last, do: List.last(Lab.values())
  defp limit, do: Lab.echo(1)

  defp descend(0), do: 0
  defp descend(depth), do: Lab.run(fn left -> descend(left) + 1 end, depth - 1)

  defp in_queues(count, state \\ "available") do
    Oban.Job |> where([j], j.queue in @queues and j.state == ^state) |> limit(^count)
  end

  defp failure(kind) do
    Lab.fail(kind)
  rescue
    error in Lab.Declined -> {error.code, Exception.message(error)}
    error -> error.__struct__
  catch
    kind, value -> {kind, value}
  end
end

defmodule Lab.Edges do
  use Oban.Worker
  alias Lab.Repo

  def timeout(job), do: job.args["timeout"] || :infinity

  def perform(%{args: %{"case" => "raise"}}), do: Lab.fail(:raise)
  def perform(%{args: %{"case" => "private"}}), do: {:error, Lab.account()}
  def perform(%{args: %{"case" => "crash"}}), do: guarded(fn -> Lab.crash_beside() end)
  def perform(%{args: %{"atom" => name}}), do: guarded(fn -> Lab.echo(String.to_atom(name)) end)
  def perform(%{args: %{"send" => size}}), do: {:ok, Lab.size(String.duplicate("x", size))}
  def perform(%{args: %{"receive" => size}}), do: {:ok, byte_size(Lab.bytes(size))}
  def perform(%{args: %{"receive_depth" => depth}}), do: {:ok, length(Lab.nested(depth))}
  def perform(%{args: %{"module" => name}}), do: {:ok, String.to_existing_atom(name).greet("Ada")}

  def perform(%{args: %{"send_depth" => depth}}) do
    {:ok, length(Lab.echo(Enum.reduce(1..depth, [], fn _, inner -> [inner] end)))}
  end

  def perform(%{args: %{"in_transaction" => what, "for" => milliseconds}}) do
    Repo.transaction(fn ->
      Repo.insert("a")
      Lab.note("begun")

      case what do
        "sleep here" -> Process.sleep(milliseconds)
        "sleep there" -> Lab.pause(milliseconds)
        "unported" -> Lab.rescuing(fn -> String.length(Lab.echo(<<255>>)) end)
        "insert" -> Oban.insert!(Lab.Plain.new(%{id: 1}, tags: ["inside"]))
      end
    end)
  end

  def perform(%{args: %{"calls" => count, "with" => what}}) do
    Enum.each(1..count, fn number ->
      case what do
        "numbers" -> Lab.echo(number)
        "structs" -> Lab.echo(%Lab.Account{id: number, name: "Ada", secret: "hunter2"})
        "texts" -> Lab.echo(String.duplicate("x", 20_000))
        "rows" -> Lab.rows(100)
        "handles" -> Lab.reference()
        "closures" -> Lab.run(fn -> number end)
      end
    end)
  end

  defp guarded(closure) do
    closure.()
  catch
    _kind, _value -> :ok
  end
end

defmodule Lab.Plain do
  use Oban.Worker
  def perform(%{args: %{"id" => id}}), do: {:ok, Lab.total([id, Lab.account().id])}
end

defmodule Lab.Sleeper do
  use Oban.Worker

  def perform(_job) do
    IO.puts("sleeping")
    Process.sleep(1500)
    Lab.note("after sleeping")
  end
end

defmodule Lab.Alone do
  use Oban.Worker
  def perform(_job), do: {:ok, 1}
end

defmodule Lab.Holed do
  use Oban.Worker

  def timeout(job), do: self() && (job.args["timeout"] || :infinity)

  def perform(%{args: %{"pause" => milliseconds}}), do: Lab.pause(milliseconds)
  def perform(%{args: %{"depth" => depth}}), do: {:ok, Lab.nested(depth)}
  def perform(%{args: %{"snooze" => seconds}}), do: {:snooze, seconds}
  def perform(job), do: {:ok, send(self(), job.attempt)}
end

defmodule Lab.Kept do
  use Oban.Worker
  def perform(%{args: args}), do: {:cancel, Enum.sum(args["items"])}
end

defmodule Lab.Partly do
  use Oban.Worker
  def perform(%{args: args}), do: {:ok, total(args["items"]) + 1}
  def total(items), do: Enum.sum(items)
end

defmodule Lab.Hooked do
  use Oban.Worker
  def perform(_job), do: {:ok, Application.get_env(:lab, :hook).(3)}
end

defmodule Lab.Late do
  use Oban.Worker
  def perform(_job), do: Lab.later(fn -> Lab.note("late") end)
end

defmodule Lab.WithMacro do
  use Oban.Worker
  require Record
  def perform(_job), do: {:ok, Record.is_record(Lab.echo({:a, 1}))}
end

defmodule Lab.Billing do
  use Oban.Worker
  alias Lab.Repo

  def perform(_job) do
    Lab.put_tenant("acme")
    Repo.transaction(fn -> Repo.insert("#{Lab.tenant()} #{Lab.total([1, 2])}") end)
  end
end
