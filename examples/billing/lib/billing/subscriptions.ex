defmodule Billing.Subscriptions do
  import Ecto.Query

  alias Billing.{Invoices, Repo, Subscription}
  alias Billing.Workers.Chase

  @period_days 30
  @days_to_pay 14

  def due_ids(day, customer_id \\ nil) do
    active()
    |> due_by(day)
    |> of_customer(customer_id)
    |> order_by([s], s.id)
    |> select([s], s.id)
    |> Repo.all()
  end

  @doc "Issues the period's invoice, unless the subscription is no longer due."
  def renew(id) do
    Repo.transaction(fn ->
      due = active() |> due_by(Date.utc_today()) |> lock("FOR UPDATE") |> Repo.get(id)
      subscription = Repo.preload(due || Repo.rollback(:not_due), :customer)

      with {:ok, invoice} <- Invoices.issue(subscription),
           {:ok, _job} <- chase_later(invoice),
           {:ok, _subscription} <- advance(subscription) do
        invoice
      else
        {:error, changeset} -> Repo.rollback(changeset)
      end
    end)
  end

  def suspend(id) do
    active()
    |> where([s], s.id == ^id)
    |> Repo.update_all(set: [state: :suspended, updated_at: DateTime.utc_now()])
  end

  defp chase_later(invoice) do
    %{invoice_id: invoice.id}
    |> Chase.new(schedule_in: {@days_to_pay, :days})
    |> Oban.insert()
  end

  defp advance(subscription) do
    subscription
    |> Ecto.Changeset.change(renews_on: Date.add(subscription.renews_on, @period_days))
    |> Repo.update()
  end

  defp active, do: from(s in Subscription, where: s.state == :active)

  defp due_by(query, day), do: where(query, [s], s.renews_on <= ^day)

  defp of_customer(query, nil), do: query
  defp of_customer(query, id), do: where(query, [s], s.customer_id == ^id)
end
