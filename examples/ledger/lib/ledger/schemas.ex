defmodule Ledger.Account do
  use Ecto.Schema

  schema "accounts" do
    field(:tenant, :string)
    field(:name, :string, redact: true)
    field(:balance, :decimal)
    field(:state, Ecto.Enum, values: [:open, :closed], default: :open)
  end
end

defmodule Ledger.Entry do
  use Ecto.Schema

  schema "entries" do
    field(:tenant, :string)
    field(:amount, :decimal)
    field(:memo, :string)
    belongs_to(:account, Ledger.Account)
  end
end
