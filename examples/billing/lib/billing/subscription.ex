defmodule Billing.Subscription do
  use Ecto.Schema

  schema "subscriptions" do
    field :state, Ecto.Enum, values: [:active, :suspended, :cancelled], default: :active
    field :seats, :integer
    field :seat_price, :decimal
    field :renews_on, :date
    belongs_to :customer, Billing.Customer
    timestamps(type: :utc_datetime)
  end
end
