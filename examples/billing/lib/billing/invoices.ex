defmodule Billing.Invoices do
  import Ecto.Query

  alias Billing.{Invoice, Payment, Repo}
  alias Ecto.{Changeset, Multi}

  def get!(id), do: Repo.get!(Invoice, id)

  def issue(subscription) do
    net = Decimal.mult(subscription.seat_price, subscription.seats)
    tax = net |> Decimal.mult(subscription.customer.tax_rate) |> Decimal.round(2)

    %Invoice{}
    |> Invoice.changeset(%{
      subscription_id: subscription.id,
      period: subscription.renews_on,
      total: Decimal.add(net, tax)
    })
    |> Repo.insert()
  end

  def pay(attrs) do
    Multi.new()
    |> Multi.insert(:payment, Payment.changeset(%Payment{}, attrs))
    |> Multi.run(:invoice, fn _repo, %{payment: payment} -> settle(get!(payment.invoice_id)) end)
    |> Repo.transaction()
  end

  def balance(invoice) do
    paid = Payment |> where(invoice_id: ^invoice.id) |> Repo.aggregate(:sum, :amount)
    Decimal.sub(invoice.total, paid || 0)
  end

  def mark(invoice, state), do: invoice |> Changeset.change(state: state) |> Repo.update()

  defp settle(invoice) do
    if Decimal.gt?(balance(invoice), 0), do: {:ok, invoice}, else: mark(invoice, :paid)
  end
end
