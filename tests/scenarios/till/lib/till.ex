defmodule Till.Repo do
  use Ecto.Repo, otp_app: :till, adapter: Ecto.Adapters.Postgres
end

defmodule Till.Sales do
  alias Till.Repo

  def count, do: Repo.query!("select count(*) from sales").rows

  def record(key) do
    Repo.query!("insert into sales (key) values ($1)", [key])
    Oban.insert!(Till.Receipt.new(%{key: key, total: 1.0}, priority: 1, tags: ["paid"]))
  end

  # It returns when the test gives up the lock.
  def await_turn, do: Repo.query!("select pg_advisory_xact_lock_shared(1)")
end

defmodule Till.Receipt do
  use Oban.Worker, queue: :mail

  def perform(%Oban.Job{args: args} = job),
    do: IO.puts("receipt #{args["key"]} #{args["total"]} #{job.priority} #{job.tags}")
end

defmodule Till.Sell do
  use Oban.Worker
  alias Till.{Repo, Sales}

  def timeout(%Oban.Job{args: args}), do: args["limit"] || :infinity

  def perform(%Oban.Job{args: %{"key" => key} = args}) do
    sell = fn -> Repo.transaction(fn -> sell(key, args["then"]) end, timeout: :infinity) end
    if args["checkout"], do: Repo.checkout(sell), else: sell.()
  end

  defp sell(key, next) do
    Sales.record(key)

    case next do
      "rollback" -> Repo.rollback(:no)
      "raise" -> raise "no"
      "abort" -> Repo.query("select 1 / 0")
      "wait" -> Sales.await_turn()
      "sleep" -> Process.sleep(60_000)
      nil -> :ok
    end
  end
end

defmodule Till.Count do
  use Oban.Worker

  def perform(%Oban.Job{args: args, attempt: attempt}) do
    if args["mail_first"], do: Oban.insert!(Till.Receipt.new(%{key: "first"}))
    IO.puts("count #{inspect(Till.Sales.count())} in attempt #{attempt}")
  end
end

defmodule Till.Sql do
  use Oban.Worker
  alias Till.Repo

  def perform(%Oban.Job{args: %{"sql" => sql} = args}) do
    case args["in"] do
      "transaction" -> Repo.transaction(fn -> Enum.each(sql, &Repo.query!(&1)) end)
      "checkout" -> Repo.checkout(fn -> Enum.each(sql, &Repo.query!(&1)) end)
      "task" -> Task.await(Task.async(fn -> Enum.each(sql, &Repo.query!(&1)) end))
      "silence" -> Enum.each(sql, &Repo.query(&1))
      nil -> Enum.each(sql, &Repo.query!(&1))
    end
  end
end

defmodule Till.Check do
  use Oban.Worker

  def perform(_job), do: Ecto.Multi.put(Ecto.Multi.new(), :a, 1) && :ok
end
