defmodule Billing.Workers.Chase do
  use Oban.Worker, queue: :invoices, max_attempts: 5

  alias Billing.{Invoices, Subscriptions}

  @impl Oban.Worker
  def perform(%Oban.Job{args: %{"invoice_id" => id}}) do
    invoice = Invoices.get!(id)

    if invoice.state == :paid do
      :ok
    else
      {:ok, _} = Invoices.mark(invoice, :overdue)
      Subscriptions.suspend(invoice.subscription_id)
      {:ok, Invoices.balance(invoice)}
    end
  end
end
