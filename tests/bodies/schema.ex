# Stands in for Ecto, as far as a struct's fields and defaults go.
defmodule Ecto.Association.NotLoaded, do: defstruct([:__field__, :__owner__, :__cardinality__])

defmodule Ecto.Schema do
  defmacro __using__(_options), do: quote(do: import(Ecto.Schema))

  defmacro embedded_schema(do: block) do
    statements = with {:__block__, _, statements} <- block, do: statements

    fields =
      for {macro, _, [name | rest]} <- List.wrap(statements) do
        case macro do
          :embeds_many -> {name, []}
          _ when macro in [:has_one, :has_many] -> {name, quote(do: %Ecto.Association.NotLoaded{})}
          _ -> {name, Enum.at(rest, 1)[:default]}
        end
      end

    quote do
      defstruct if(@primary_key, do: [id: nil], else: []) ++ unquote(fields)
    end
  end
end
