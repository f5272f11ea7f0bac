defmodule Billing.Workers.Renew do
  use Oban.Worker, queue: :invoices, max_attempts: 5

  @impl Oban.Worker
  def perform(%Oban.Job{args: %{"subscription_id" => id}}) do
    case Billing.Subscriptions.renew(id) do
      {:ok, invoice} -> {:ok, invoice.total}
      {:error, :not_due} -> {:cancel, :not_due}
      {:error, changeset} -> {:error, changeset.errors}
    end
  end
end
