defmodule Billing.Customer do
  use Ecto.Schema

  schema "customers" do
    field :name, :string
    field :tax_rate, :decimal
    has_many :subscriptions, Billing.Subscription
  end
end
