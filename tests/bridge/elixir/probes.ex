# Added to the shop, so that a test can choose how a job ends and see where it ran.
defmodule Shop.Workers.Probe do
  use Oban.Worker, queue: :payments, max_attempts: 3

  @impl Oban.Worker
  def perform(%Oban.Job{args: %{"name" => name} = args} = job) do
    if args["first"], do: Oban.insert!(Shop.Workers.Single.new(%{name: args["first"]}))

    case args["end"] do
      "cancel" -> {:cancel, :asked}
      "differ" -> if Shop.Effects.runner() == "oban", do: :ok, else: {:error, :elsewhere}
      "quiet" -> :ok
      _ -> Shop.Effects.record("probe #{name} #{job.attempt}/#{job.max_attempts}")
    end
  end
end

defmodule Shop.Workers.Single do
  use Oban.Worker, queue: :order_mail, unique: [period: 3600, keys: [:name]]

  @impl Oban.Worker
  def perform(%Oban.Job{args: %{"end" => "cancel"}}), do: {:cancel, :asked}
  def perform(%Oban.Job{args: %{"name" => name}}), do: Shop.Effects.record("single #{name}")
end

defmodule Shop.Workers.Tick do
  use Oban.Worker, queue: :housekeeping

  @impl Oban.Worker
  def perform(job), do: Shop.Effects.record("tick #{div(DateTime.to_unix(job.inserted_at), 60)}")
end
