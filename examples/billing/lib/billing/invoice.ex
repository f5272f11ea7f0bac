defmodule Billing.Invoice do
  use Ecto.Schema
  import Ecto.Changeset

  schema "invoices" do
    field :state, Ecto.Enum, values: [:open, :paid, :overdue], default: :open
    field :period, :date
    field :total, :decimal
    belongs_to :subscription, Billing.Subscription
    timestamps(type: :utc_datetime)
  end

  def changeset(invoice, attrs) do
    invoice
    |> cast(attrs, [:subscription_id, :period, :total])
    |> validate_required([:subscription_id, :period, :total])
    |> validate_number(:total, greater_than: 0)
    |> unique_constraint([:subscription_id, :period])
  end
end
