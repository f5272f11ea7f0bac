# Just enough of the public applications' libraries for their schemas to compile.

defmodule TypedEctoSchema do
  defmacro __using__(_options) do
    quote do
      use Ecto.Schema
      import TypedEctoSchema
    end
  end

  defmacro typed_schema(source, do: fields),
    do: quote(do: Ecto.Schema.schema(unquote(source), do: unquote(untyped(fields))))

  defmacro typed_embedded_schema(do: fields),
    do: quote(do: Ecto.Schema.embedded_schema(do: unquote(untyped(fields))))

  defp untyped(fields) do
    Macro.postwalk(fields, fn
      {:"::", _, [field, _type]} -> field
      [{_, _} | _] = options -> Keyword.drop(options, [:null, :enforce])
      other -> other
    end)
  end
end

# A type that no compared worker may touch.
defmodule StandIn.Type do
  defmacro __using__(_options) do
    quote do
      use Ecto.Type
      def type, do: :binary
      def cast(_value), do: raise("a stand-in")
      def load(_value), do: raise("a stand-in")
      def dump(_value), do: raise("a stand-in")
    end
  end
end

defmodule Cloak.Ecto.Binary do
  defmacro __using__(_options), do: quote(do: use(StandIn.Type))
end

defmodule Cloak.Ecto.SHA256, do: use(StandIn.Type)
defmodule Geo.PostGIS.Geometry, do: use(StandIn.Type)

defmodule Oban.Pro.Migrations.Producers do
  def change, do: :ok
end
