defmodule Shop.Address do
  use Ecto.Schema

  embedded_schema do
    field :city, :string
    field :floor, :integer, default: 1
    field :kind, Ecto.Enum, values: [:home, :work]
    timestamps()
  end
end

defmodule Shop.Author do
  use Ecto.Schema

  schema "authors" do
    field :name, :string
    field :email, :string, source: :mail
    field :age, :integer, default: 30
    field :rank, :integer, read_after_writes: true
    field :role, Ecto.Enum, values: [:reader, :writer]
    field :labels, {:array, :string}
    field :secret, :string, virtual: true
    embeds_one :home, Shop.Address, on_replace: :delete
    embeds_many :offices, Shop.Address, on_replace: :delete
    has_one :profile, Shop.Profile, on_replace: :delete, on_delete: :delete_all
    has_many :posts, Shop.Post, on_replace: :nilify, on_delete: :nilify_all
    has_many :ranked, Shop.Post, preload_order: [desc_nulls_last: :views, asc: :id]
    has_many :live, Shop.Post, where: [state: :live, views: {:not, nil}], defaults: [state: :live]
    has_many :untitled, Shop.Post, where: [title: nil]
    has_many :chosen, Shop.Post, where: [state: {:in, [:draft, :gone]}]
    has_many :popular, Shop.Post, where: [views: {:fragment, "? > 5"}]
    has_one :any_post, Shop.Post
    has_many :comments, through: [:posts, :comments]
    has_many :tags, through: [:posts, :tags]
    has_many :critics, through: [:comments, :author]
    timestamps()
  end
end

defmodule Shop.Profile do
  use Ecto.Schema

  @primary_key {:id, :binary_id, autogenerate: true}
  schema "profiles" do
    field :bio, :string
    field :token, Ecto.UUID, autogenerate: true
    field :data, :map
    field :price, :decimal
    belongs_to :author, Shop.Author
    timestamps type: :utc_datetime_usec
  end
end

defmodule Shop.Post do
  use Ecto.Schema

  schema "posts" do
    field :title, :string
    field :views, :integer
    field :state, Ecto.Enum, values: [:draft, :live, :gone], default: :draft
    field :version, :integer, default: 1
    belongs_to :author, Shop.Author, on_replace: :nilify
    has_one :profile, through: [:author, :profile]
    has_many :comments, Shop.Comment, on_replace: :delete, on_delete: :delete_all

    many_to_many :tags, Shop.Tag,
      join_through: "posts_tags",
      on_replace: :delete,
      on_delete: :delete_all,
      preload_order: [asc: :name]

    many_to_many :fans, Shop.Author,
      join_through: Shop.Like,
      on_replace: :delete,
      join_where: [is_hidden: false]

    timestamps type: :utc_datetime, inserted_at: :created_at
  end
end

defmodule Shop.Comment do
  use Ecto.Schema

  schema "comments" do
    field :body, :string
    field :origin, :string, writable: :insert
    field :size, :integer, writable: :never
    field :raw, :string, load_in_query: false
    belongs_to :post, Shop.Post
    belongs_to :author, Shop.Author
  end
end

defmodule Shop.Tag do
  use Ecto.Schema

  @primary_key {:id, Ecto.UUID, autogenerate: true}
  schema "tags" do
    field :name, :string
    field :uses, :integer
  end
end

defmodule Shop.Like do
  use Ecto.Schema

  @primary_key false
  schema "likes" do
    field :is_hidden, :boolean, default: false
    belongs_to :post, Shop.Post, primary_key: true
    belongs_to :author, Shop.Author, primary_key: true
    timestamps updated_at: false
  end
end

defmodule Shop.Event do
  use Ecto.Schema

  @primary_key false
  @schema_prefix "audit"
  schema "events" do
    field :name, :string
  end
end

defmodule Shop.Twin do
  use Ecto.Schema

  @primary_key {:post_id, :id, []}
  schema "comments" do
    field :body, :string
  end
end
