defmodule Shop.Place do
  use Ecto.Schema
  import Ecto.Changeset

  embedded_schema do
    field :city, :string
    field :floor, :integer, default: 0
    field :kind, Ecto.Enum, values: [:home, :work]
  end

  def changeset(place, params) do
    place
    |> cast(params, [:city, :floor, :kind])
    |> validate_required(:city)
    |> validate_number(:floor, less_than: 10)
  end

  def numbered(place, params, position), do: place |> changeset(params) |> put_change(:floor, position)

  def careful(place, %{"city" => "Oslo"}), do: %{change(place) | action: :ignore}
  def careful(place, %{"floor" => 12}), do: %{change(place) | action: :delete}
  def careful(place, params), do: cast(place, params, [:id, :city])
end

defmodule Shop.Note do
  use Ecto.Schema
  import Ecto.Changeset

  @primary_key false
  embedded_schema do
    field :text, :string
  end

  def changeset(note, params), do: note |> cast(params, [:text]) |> validate_length(:text, max: 4)
end

defmodule Shop.Maker do
  use Ecto.Schema
  import Ecto.Changeset

  schema "makers" do
    field :name, :string
    has_many :items, Shop.Item
  end

  def changeset(maker, params), do: maker |> cast(params, [:name]) |> validate_required(:name)
end

defmodule Shop.Part do
  use Ecto.Schema
  import Ecto.Changeset

  schema "parts" do
    field :label, :string
    field :origin, :string
    belongs_to :item, Shop.Item
  end

  def changeset(part, params) do
    part |> cast(params, [:label]) |> validate_required(:label) |> unique_constraint(:label)
  end
end

defmodule Shop.Item do
  use Ecto.Schema
  import Ecto.Changeset

  schema "items" do
    field :name, :string
    field :code, :string, source: :sku, default: "none"
    field :count, :integer, default: 1
    field :weight, :float
    field :price, :decimal
    field :active, :boolean, default: true
    field :state, Ecto.Enum, values: [:draft, :live], default: :draft
    field :level, Ecto.Enum, values: [low: 1, high: 5]
    field :flags, {:array, Ecto.Enum}, values: [:red, :blue]
    field :labels, {:array, :string}, default: []
    field :sizes, {:map, :integer}
    field :extra, :map
    field :blob, :binary
    field :token, Ecto.UUID
    field :day, :date
    field :opens, :time
    field :seen_at, :utc_datetime
    field :sold_at, :naive_datetime_usec
    field :secret, :string, virtual: true, redact: true
    field :version, :integer, default: 1
    embeds_one :home, Shop.Place, on_replace: :update
    embeds_one :depot, Shop.Place, on_replace: :delete
    embeds_one :note, Shop.Note, on_replace: :mark_as_invalid
    embeds_many :stops, Shop.Place, on_replace: :delete
    embeds_many :notes, Shop.Note
    belongs_to :maker, Shop.Maker, on_replace: :nilify
    has_many :parts, Shop.Part, on_replace: :delete, defaults: [origin: "item"]
  end

  def changeset(item, params) do
    item
    |> cast(params, [:name, :count])
    |> cast_embed(:home)
    |> cast_embed(:stops)
    |> cast_assoc(:parts, required: true)
  end
end

defmodule Shop.Samples do
  @moduledoc "The records that the cases start from. Those that are loaded match the seeds."
  alias Shop.{Item, Maker, Note, Part, Place}

  def place(1), do: %Place{id: "aaaaaaaa-0000-4000-8000-000000000001", city: "Rome", kind: :home}
  def place(2), do: %Place{id: "aaaaaaaa-0000-4000-8000-000000000002", city: "Bern", floor: 3}
  def maker, do: loaded(%Maker{id: 1, name: "Acme"})
  def part(1), do: loaded(%Part{id: 1, label: "bolt", item_id: 1})
  def part(2), do: loaded(%Part{id: 2, label: "nut", item_id: 1})

  def bare, do: loaded(%Item{id: 2, name: "taken", code: "T"})

  def full do
    loaded(%Item{
      id: 1,
      name: "Lamp",
      code: "L1",
      count: 3,
      weight: 1.5,
      price: Decimal.new("2.50"),
      state: :live,
      labels: ["a", "b"],
      day: ~D[2020-02-29],
      seen_at: ~U[2020-01-02 03:04:05Z],
      home: place(1),
      depot: place(2),
      note: %Note{text: "hi"},
      stops: [place(1), place(2)],
      maker_id: 1,
      maker: maker(),
      parts: [part(1), part(2)]
    })
  end

  defp loaded(record) do
    record = Ecto.Changeset.change(record).data
    %{record | __meta__: %{record.__meta__ | state: :loaded}}
  end

  def worded({message, details}) do
    Enum.reduce(details, message, fn {key, value}, text ->
      if key in [:count, :number], do: String.replace(text, "%{#{key}}", to_string(value)), else: text
    end)
  end
end
