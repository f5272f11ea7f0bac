# As much of Ecto and Jason as the bridge uses. The same tests run on the real ones when live.
defmodule Ecto.Query do
  # A query holds functions of a row, and their source for `inspect`.
  defstruct wheres: [], text: [], limit: nil, select: nil

  defmacro where(query, fields) do
    row = Macro.var(:j, __MODULE__)

    tests =
      for {name, value} <- fields, do: quote(do: unquote(row).unquote(name) == unquote(value))

    filter(query, row, Enum.reduce(tests, &quote(do: unquote(&2) and unquote(&1))))
  end

  defmacro where(query, [row], test), do: filter(query, row, test)

  defmacro select(query, [row], value) do
    value =
      with {:map, _, [_, keys]} <- value, do: quote(do: Map.take(unquote(row), unquote(keys)))

    quote do: %{Ecto.Query.__of__(unquote(query)) | select: fn unquote(row) -> unquote(value) end}
  end

  defmacro limit(query, count) do
    quote do: %{Ecto.Query.__of__(unquote(query)) | limit: unquote(plain(count))}
  end

  def order_by(query, :id), do: __of__(query)
  def exclude(query, :select), do: %{__of__(query) | select: nil}

  def __of__(Oban.Job), do: %__MODULE__{}
  def __of__(query), do: query

  def __add__(query, test, text),
    do: %{
      __of__(query)
      | wheres: [test | __of__(query).wheres],
        text: [text | __of__(query).text]
    }

  def __compare__(operator, %DateTime{} = left, right) do
    apply(Kernel, operator, [DateTime.diff(left, right, :microsecond), 0])
  end

  def __compare__(operator, left, right),
    do: left != nil and apply(Kernel, operator, [left, right])

  defp filter(query, row, test) do
    quote do
      test = fn unquote(row) -> unquote(plain(test)) end
      Ecto.Query.__add__(unquote(query), test, unquote(Macro.to_string(test)))
    end
  end

  defp plain(code) do
    Macro.postwalk(code, fn
      {:^, _, [value]} ->
        value

      {:subquery, _, [query]} ->
        quote do: Oban.Repo.all(nil, unquote(query))

      {operator, _, [left, right]} when operator in [:<, :>, :==] ->
        quote do: Ecto.Query.__compare__(unquote(operator), unquote(left), unquote(right))

      other ->
        other
    end)
  end
end

defmodule Ecto.Changeset do
  def change(changeset, fields), do: update_in(changeset.changes, &Enum.into(fields, &1))
  def put_change(changeset, field, value), do: change(changeset, [{field, value}])
  def apply_action(changeset, :insert), do: {:ok, struct(Oban.Job, changeset.changes)}
end

defmodule Jason do
  def decode(text) do
    {value, ""} = value(String.trim(text))
    {:ok, value}
  rescue
    _invalid -> {:error, text}
  end

  defp value("null" <> rest), do: {nil, rest}
  defp value("true" <> rest), do: {true, rest}
  defp value("false" <> rest), do: {false, rest}
  defp value("\"" <> rest), do: string(rest, "")
  defp value("[" <> rest), do: items(rest, [])
  defp value(<<byte, rest::binary>>) when byte in ~c" ,:", do: value(rest)

  defp value("{" <> rest) do
    {flat, rest} = items(rest, [])
    {flat |> Enum.chunk_every(2) |> Map.new(&List.to_tuple/1), rest}
  end

  defp value(text) do
    {whole, rest} = Integer.parse(text)
    if String.starts_with?(rest, [".", "e"]), do: Float.parse(text), else: {whole, rest}
  end

  defp items(<<byte, rest::binary>>, found) when byte in ~c"]}", do: {Enum.reverse(found), rest}

  defp items(text, found) do
    {item, rest} = value(text)
    items(rest, [item | found])
  end

  defp string("\"" <> rest, found), do: {found, rest}
  defp string("\\n" <> rest, found), do: string(rest, found <> "\n")

  defp string(<<?\\, byte, rest::binary>>, found) when byte in ~c(\\"/),
    do: string(rest, <<found::binary, byte>>)

  defp string(<<byte, rest::binary>>, found) when byte != ?\\,
    do: string(rest, <<found::binary, byte>>)
end
