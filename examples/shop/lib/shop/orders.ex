defmodule Shop.Orders do
  import Ecto.Query

  alias Ecto.Multi
  alias Shop.{Order, Repo}
  alias Shop.Workers.{Charge, Receipt, Reminder}

  @doc "The order with this id, or nil."
  @spec get(integer()) :: %Order{} | nil
  def get(id), do: Repo.get(Order, id)

  @doc "Records that the order has been paid for."
  @spec mark_paid(integer()) :: :ok
  def mark_paid(id) do
    Repo.update_all(where(Order, id: ^id), set: [state: "paid"])
    :ok
  end

  @doc "The amounts of the orders paid since `date`, in cents."
  @spec paid_since(Date.t()) :: [integer()]
  def paid_since(date) do
    start = DateTime.new!(date, ~T[00:00:00])

    Repo.all(
      from(o in Order, where: o.state == "paid" and o.updated_at >= ^start, select: o.cents)
    )
  end

  @doc "Stores the order and its charge together, or neither."
  def place(email, cents) do
    Multi.new()
    |> Multi.insert(:order, %Order{email: email, cents: cents, state: "placed"})
    |> Oban.insert(:charge, fn %{order: order} ->
      Charge.new(%{order_id: order.id, cents: order.cents})
    end)
    |> Repo.transaction()
  end

  def resend_receipt(order) do
    %{order_id: order.id}
    |> Receipt.new(schedule_in: {5, :minutes}, unique: false, tags: ["resent"])
    |> Oban.insert()
  end

  def remind(orders, at) do
    orders
    |> Enum.map(&Reminder.new(%{kind: "cart", order_id: &1.id}, scheduled_at: at))
    |> Oban.insert_all()
  end

  def drop_reminder(job_id), do: Oban.cancel_job(job_id)
end
