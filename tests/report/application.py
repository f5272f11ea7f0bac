"""An application with something for every part of the reports."""

HOSTILE = "a|b`c'd</script><script>x()</script>"

APPLICATION = f"""
defmodule Shop.Ping do
  use Oban.Worker, max_attempts: 3
  def perform(_job), do: :ok
end

defmodule Shop.Receipt do
  use Oban.Worker, queue: :order_mail, max_attempts: 5, priority: 2
  def perform(%{{args: %{{"id" => id}}}}) do
    # {HOSTILE}
    Shop.Mailer.receipt(Shop.Orders.get(id))
    Oban.insert(Shop.Ping.new(%{{}}))
  end
end

defmodule Shop.Sweep do
  use Oban.Worker, queue: "{HOSTILE}", max_attempts: 2
  def perform(%{{args: %{{"id" => id}}}}), do: Shop.Orders.get(id)
end

defmodule Shop.Checkout do
  def pay(id) do
    Shop.Repo.transaction(fn -> Oban.insert(Shop.Receipt.new(%{{id: id}}, schedule_in: 300)) end)
  end

  def later(id, time), do: Oban.insert(Shop.Receipt.new(%{{id: id}}, scheduled_at: time))
  def either(x), do: Oban.insert_all([Shop.Ping.new(x), Shop.Receipt.new(x)])
  def anything(job), do: Oban.insert(job)
  def stop(id), do: Oban.cancel_job(id)
end
# config/config.exs
import Config

config :shop, Oban,
  repo: Shop.Repo,
  queues: [default: 10, order_mail: 2],
  plugins: [{{Oban.Plugins.Cron, crontab: [{{"0 3 * * *", Shop.Ping}}]}}]
"""
