# Prints the request for each of `rows`.
atoms = &Enum.map(&1, fn name -> String.to_atom(name) end)

for row <- rows do
  rule =
    with %{} = unique <- row.unique do
      OJS.Unique.rule(%{
        fields: atoms.(unique["fields"]),
        keys: atoms.(unique["keys"]),
        period: with("infinity" <- unique["period"], do: :infinity),
        states: atoms.(unique["states"]),
        timestamp: String.to_atom(unique["timestamp"])
      })
    end

  meta = Map.put(row.job.meta, "ojs_unique", rule)
  fetched = %{attempt: 1, conf: %{name: Module.concat([row[:instance] || "Oban"])}, errors: [], meta: meta}
  job = Map.merge(row.job, fetched)

  due =
    cond do
      row.at -> OJS.Wire.parse_time(row.at)
      row.delay -> DateTime.add(DateTime.utc_now(), row.delay)
      true -> nil
    end

  body = OJS.Wire.body(job, due)
  rule = OJS.Wire.rule(job)

  body =
    if rule, do: OJS.Wire.with_unique(body, rule, rule["states"]), else: body

  IO.puts(OJS.Codec.encode(body))
end
