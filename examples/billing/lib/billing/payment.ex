defmodule Billing.Payment do
  use Ecto.Schema
  import Ecto.Changeset

  @primary_key {:id, :binary_id, autogenerate: true}
  schema "payments" do
    field :reference, :string
    field :amount, :decimal
    belongs_to :invoice, Billing.Invoice
    timestamps(type: :utc_datetime, updated_at: false)
  end

  def changeset(payment, attrs) do
    payment
    |> cast(attrs, [:invoice_id, :reference, :amount])
    |> validate_required([:invoice_id, :reference, :amount])
    |> validate_format(:reference, ~r/^pay_\w+$/)
    |> validate_number(:amount, greater_than: 0)
    |> unique_constraint(:reference)
    |> foreign_key_constraint(:invoice_id)
  end
end
