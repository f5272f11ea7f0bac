# Runs each function of Shop.Queries on PostgreSQL, and prints the type of what it gave.
Logger.configure(level: :error)
Enum.each(System.argv(), &Code.compile_file/1)
{:ok, _} = Application.ensure_all_started(:ecto_sql)
{:ok, _} = Application.ensure_all_started(:postgrex)
{:ok, _} = Shop.Repo.start_link(url: System.fetch_env!("OBAN_DATABASE_URL"), pool_size: 1)

for statement <- [
      "create temporary table users (id bigint, email text, is_admin boolean, inserted_at timestamp(0))",
      "create temporary table orders (id uuid, state text, channels int[], total numeric, fee int,
        due date, notes jsonb, buyer_id bigint, parent_id uuid, lines jsonb, placed_at timestamp,
        touched timestamp)",
      "insert into users values (1, 'a', false, now()), (2, null, null, null)",
      "insert into orders (id, state, total, buyer_id, placed_at)
        values (gen_random_uuid(), 'paid', 1.5, 1, now())"
    ],
    do: Shop.Repo.query!(statement)

defmodule Types do
  def of(value) when value in [nil, true, false], do: inspect(value)
  def of(value) when is_atom(value), do: ["atom", value]
  def of(value) when is_integer(value), do: "int"
  def of(value) when is_binary(value), do: "text"
  def of(value) when is_list(value), do: ["list", ["union" | Enum.map(value, &of/1)]]
  def of(value) when is_tuple(value), do: ["tuple" | Enum.map(Tuple.to_list(value), &of/1)]
  def of(%name{}) when name in [Date, DateTime, Decimal, NaiveDateTime], do: inspect(name)
  def of(%name{}), do: ["struct", inspect(name)]
  def of(value), do: ["record", Map.new(value, fn {key, item} -> {key, of(item)} end)]
end

for {name, 0} <- Shop.Queries.__info__(:functions) do
  IO.puts([to_string(name), " ", Jason.encode!(Types.of(apply(Shop.Queries, name, [])))])
end
