# Stands in for Ecto, as far as a struct's fields and defaults go.
defmodule Ecto.Schema do
  defmacro __using__(_options), do: quote(do: import(Ecto.Schema))

  defmacro embedded_schema(do: block) do
    statements = with {:__block__, _, statements} <- block, do: statements

    fields =
      for {macro, _, [name | rest]} <- List.wrap(statements) do
        {name, if(macro == :embeds_many, do: [], else: Enum.at(rest, 1)[:default])}
      end

    quote do
      defstruct if(@primary_key, do: [id: nil], else: []) ++ unquote(fields)
    end
  end
end
