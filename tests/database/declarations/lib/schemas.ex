defmodule Shop.Kinds do
  import EctoEnum
  @sizes ["small", "large"]

  defenum(Role, :role, [:admin, :guest])
  defenum(Size, @sizes)
end

defmodule Shop.Tone do
  use EctoEnum, warm: "W", cold: "C"
end

defmodule Shop.Prefs do
  use Ecto.Schema

  embedded_schema do
    field :theme, :string, default: "dark"
    field :tone, Shop.Tone, default: :warm

    embeds_one :mail, Mail, defaults_to_struct: true, primary_key: false do
      field :daily, :boolean, default: true
    end
  end
end

defmodule Shop.Limits do
  use Ecto.Schema

  @primary_key false
  embedded_schema do
    field :most, :integer, default: 3
  end
end

defmodule Shop.User do
  use Ecto.Schema
  import EctoEnum, only: [defenum: 2]

  defenum(Status, banned: -1, fresh: 0, active: 1)
  @has_nickname false

  schema "users" do
    field :status, Status, default: :fresh
    field :role, Shop.Kinds.Role
    field :sizes, {:array, Shop.Kinds.Size}
    embeds_one :prefs, Shop.Prefs, defaults_to_struct: true, on_replace: :update
    embeds_one :limits, Shop.Limits, defaults_to_struct: true

    for {name, default} <- [wins: 1, losses: 2], name != :draws do
      field name, :integer, default: default
    end

    if @has_nickname, do: field(:nickname, :string), else: field(:name, :string)
  end
end

defmodule Shop.Guess do
  use Ecto.Schema

  schema "users" do
    if System.get_env("NAMES"), do: field(:name, :string)
  end
end

defmodule Shop.Sealed do
  use Ecto.Type
  def type, do: :string
  def cast(text), do: {:ok, text}
  def dump(text), do: {:ok, Base.encode64(text)}
  def load(text), do: Base.decode64(text)
end

defmodule Shop.Spy do
  use Ecto.Schema

  schema "users" do
    field :name, Shop.Sealed
    field :wins, :integer
  end
end
