defmodule Shop.Workers.Reminder do
  use Shop.MailWorker, priority: 3, max_attempts: 2

  alias Shop.{Mailer, Orders}

  def ask_for_review(order_id, days \\ 7) do
    %{kind: "review", order_id: order_id}
    |> new(schedule_in: {days, :days})
    |> Oban.insert()
  end

  @impl Oban.Worker
  def perform(%Oban.Job{args: %{"kind" => "cart", "order_id" => id}}) do
    remind(Orders.get(id), "cart", "You left something in your cart")
  end

  def perform(%Oban.Job{args: %{"kind" => "review", "order_id" => id}}) do
    remind(Orders.get(id), "paid", "How was order #{id}?")
  end

  defp remind(%{state: state, email: email}, state, subject) when email != nil do
    Mailer.deliver(email, subject)
  end

  defp remind(_order, _state, _subject), do: {:cancel, :no_longer_needed}
end
