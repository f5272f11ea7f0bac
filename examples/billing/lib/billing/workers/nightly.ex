defmodule Billing.Workers.Nightly do
  use Oban.Worker, queue: :invoices

  alias Billing.Subscriptions
  alias Billing.Workers.Renew

  @impl Oban.Worker
  def perform(%Oban.Job{args: args}) do
    ids = Subscriptions.due_ids(Date.utc_today(), args["customer_id"])
    ids |> Enum.map(&Renew.new(%{subscription_id: &1})) |> Oban.insert_all()
    {:ok, length(ids)}
  end
end
