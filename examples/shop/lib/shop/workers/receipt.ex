defmodule Shop.Workers.Receipt do
  use Shop.MailWorker, unique: [period: {1, :hour}]

  alias Shop.{Mailer, Orders}

  @impl Oban.Worker
  def perform(%Oban.Job{args: %{"order_id" => order_id}} = job) do
    # Guests have no address on file.
    with %{email: email} when is_binary(email) <- Orders.get(order_id),
         {:ok, _} <- Mailer.receipt(email, order_id) do
      Logger.info("receipt #{order_id} sent")
    else
      {:error, :throttled} when job.attempt < 3 -> {:snooze, 60}
      {:error, reason} -> {:error, reason}
      _ -> {:cancel, :no_address}
    end
  end
end
