defmodule Shop.Schema do
  defmacro __using__(_options) do
    quote do
      use Ecto.Schema
      @primary_key {:id, :binary_id, autogenerate: true}
      @foreign_key_type :binary_id
      @timestamps_opts [type: :utc_datetime_usec]
    end
  end
end

defmodule Shop.Money do
  use Ecto.Type
  def type, do: :integer
  def cast(value), do: {:ok, value}
  def load(value), do: {:ok, {:cents, value}}
  def dump({:cents, value}), do: {:ok, value}
end

defmodule Shop.User do
  use Ecto.Schema

  schema "users" do
    field :email
    field :admin, :boolean, default: false, source: :is_admin
    field :password, :string, virtual: true
    has_many :orders, Shop.Order, foreign_key: :buyer_id
    has_many :addresses, through: [:orders, :user]
    timestamps(updated_at: false)
  end
end

defmodule Shop.Order do
  use Shop.Schema

  @states [:open, :paid]
  schema "orders" do
    field :state, Ecto.Enum, values: @states, default: :open
    field :channels, {:array, Ecto.Enum}, values: [web: 1, shop: 2]
    field :total, :decimal
    field :fee, Shop.Money
    field :due, :date
    field :notes, :map, default: %{}
    belongs_to :user, Shop.User, type: :id, foreign_key: :buyer_id
    belongs_to :parent, __MODULE__

    embeds_many :lines, Line do
      field :count, :integer, default: 1
      belongs_to :seller, Shop.User
      timestamps()
    end

    timestamps(inserted_at: :placed_at, updated_at_source: :touched)
  end
end

defmodule Shop.Seat do
  use Ecto.Schema

  @primary_key false
  schema "seats" do
    field :row, :string, primary_key: true
    belongs_to :user, Shop.User, primary_key: true, source: :holder
    belongs_to :order, Shop.Order, define_field: false, foreign_key: :row
  end
end
