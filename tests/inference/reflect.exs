# Prints what Ecto says of each schema in a file, one field a line.
declared = fn
  {:array, item}, again -> "array:" <> again.(item, again)
  {:parameterized, {Ecto.Enum, _}}, _ -> "enum"
  {:parameterized, {Ecto.Embedded, %{cardinality: count}}}, _ -> "embeds_#{count}"
  type, _ -> String.replace_prefix("#{type}", "Elixir.", "")
end

for {module, _} <- Enum.sort(Code.compile_file(hd(System.argv()))),
    function_exported?(module, :__schema__, 1),
    field <- Enum.sort(module.__schema__(:fields)) do
  [
    inspect(module),
    module.__schema__(:source) || "-",
    field,
    module.__schema__(:field_source, field),
    declared.(module.__schema__(:type, field), declared),
    field in module.__schema__(:primary_key),
    inspect(Map.fetch!(struct(module), field))
  ]
  |> Enum.join(" ")
  |> IO.puts()
end
