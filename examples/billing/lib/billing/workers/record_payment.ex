defmodule Billing.Workers.RecordPayment do
  use Oban.Worker, queue: :payments

  @impl Oban.Worker
  def perform(%Oban.Job{args: args}) do
    case Billing.Invoices.pay(args) do
      {:ok, %{invoice: invoice}} -> {:ok, invoice.state}
      {:error, _step, changeset, _done} -> {:cancel, changeset.errors}
    end
  end
end
