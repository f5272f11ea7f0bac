defmodule Shop.Workers.Digest do
  @moduledoc "Tells the owner what the shop took."
  use Shop.MailWorker, tags: ["report"]

  @days %{"week" => 7, "month" => 30}

  @impl Oban.Worker
  def perform(%Oban.Job{args: args}) do
    period = Map.get(args, "period", "week")
    amounts = Date.utc_today() |> Date.add(-Map.fetch!(@days, period)) |> Shop.Orders.paid_since()

    if Enum.empty?(amounts) do
      Logger.info("no sales this #{period}")
    else
      total = amounts |> Enum.sum() |> div(100)
      Shop.Mailer.deliver("owner@shop.example", "#{length(amounts)} orders, #{total} in all")
    end
  end
end
