# Prints a table for each schema of the application in this folder, with no constraint but its key.
{:ok, modules, _} = Kernel.ParallelCompiler.compile(Path.wildcard("lib/**/*.ex"))

defmodule Derive do
  @types %{
    id: "bigint",
    integer: "integer",
    float: "float8",
    decimal: "numeric",
    string: "text",
    binary: "bytea",
    binary_id: "uuid",
    map: "jsonb",
    naive_datetime: "timestamp(0)",
    naive_datetime_usec: "timestamp",
    utc_datetime: "timestamp(0)",
    utc_datetime_usec: "timestamp"
  }

  def columns(schema) do
    own =
      for field <- schema.__schema__(:fields) do
        key? = match?({^field, _, :id}, schema.__schema__(:autogenerate_id))
        type = if key?, do: "bigserial primary key", else: type(schema, field)
        {schema.__schema__(:source), schema.__schema__(:field_source, field), type}
      end

    own ++ Enum.flat_map(schema.__schema__(:associations), &joining(schema.__schema__(:association, &1)))
  end

  defp joining(%{join_through: table, join_keys: keys} = association) when is_binary(table) do
    for {{column, key}, schema} <- Enum.zip(keys, [association.owner, association.related]),
        do: {table, column, type(schema, key)}
  end

  defp joining(_association), do: []

  defp type(schema, field), do: sql(Ecto.Type.type(schema.__schema__(:type, field)))

  defp sql({:array, :map}), do: "jsonb"
  defp sql({:array, item}), do: sql(item) <> "[]"
  defp sql({:map, _}), do: "jsonb"
  defp sql(type), do: @types[type] || to_string(type)
end

schemas = Enum.filter(modules, &(function_exported?(&1, :__schema__, 1) && &1.__schema__(:source)))

for {table, columns} <- schemas |> Enum.flat_map(&Derive.columns/1) |> Enum.group_by(&elem(&1, 0)) do
  listed = for {_, name, type} <- Enum.uniq_by(columns, &elem(&1, 1)), do: ~s("#{name}" #{type})
  IO.puts(~s[create table "#{table}" (#{Enum.join(listed, ", ")});])
end
