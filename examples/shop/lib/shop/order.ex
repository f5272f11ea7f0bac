defmodule Shop.Order do
  use Ecto.Schema

  schema "orders" do
    field(:email, :string)
    field(:cents, :integer)
    field(:state, :string, default: "cart")
    timestamps(type: :utc_datetime)
  end
end
