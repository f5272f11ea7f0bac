defmodule Shop.Address do
  use Ecto.Schema
  @primary_key false
  embedded_schema do
    field :city, :string
    field :floor, :integer
  end
end

defmodule Shop.Author do
  use Ecto.Schema

  schema "authors" do
    field :name, :string, source: :FullName
    field :age, :integer
    field :born_on, :date
    field :role, Ecto.Enum, values: [reader: 1, editor: 2, owner: 5]
    field :token, Ecto.UUID
    field :post_count, :integer, virtual: true
    embeds_one :address, Shop.Address
    has_many :posts, Shop.Post
    has_many :drafts, Shop.Post, where: [state: :draft]
    has_many :comments, through: [:posts, :comments]
    has_many :tags, through: [:posts, :tags]
  end
end

defmodule Shop.Post do
  use Ecto.Schema

  schema "posts" do
    field :title, :string
    field :views, :integer
    field :rating, :float
    field :price, :decimal
    field :pinned, :boolean
    field :state, Ecto.Enum, values: [:draft, :live, :gone]
    field :labels, {:array, :string}
    field :meta, :map
    field :body, :string, load_in_query: false
    field :published_at, :utc_datetime
    field :edited_at, :naive_datetime_usec
    field :score, :integer, virtual: true
    belongs_to :author, Shop.Author
    has_many :comments, Shop.Comment
    has_many :liked, Shop.Comment, where: [likes: {:not, nil}, text: {:fragment, "length(?) > 2"}]
    many_to_many :tags, Shop.Tag, join_through: "post_tags"

    many_to_many :main_tags, Shop.Tag,
      join_through: Shop.PostTag,
      join_where: [main: true],
      where: [name: {:in, ["elixir", "go"]}]
  end
end

defmodule Shop.Comment do
  use Ecto.Schema
  @primary_key {:id, :binary_id, autogenerate: true}

  schema "comments" do
    field :text, :string
    field :likes, :integer
    belongs_to :post, Shop.Post
    has_one :author, through: [:post, :author]
  end
end

defmodule Shop.Tag do
  use Ecto.Schema

  schema "tags" do
    field :name, :string
  end
end

defmodule Shop.PostTag do
  use Ecto.Schema
  @primary_key false

  schema "post_tags" do
    field :main, :boolean
    belongs_to :post, Shop.Post
    belongs_to :tag, Shop.Tag
  end
end

defmodule Shop.Macros do
  defmacro lowered(text), do: quote(do: fragment("lower(?)", unquote(text)))
end
