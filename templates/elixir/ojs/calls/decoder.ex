defmodule MyApp.OJS.Calls.Decoder do
  @moduledoc """
  Reads a handler's message. The format has no form for a function, and reading creates no atom.

  It throws `{:refused, why}` for a message past a limit, and raises for one that is malformed.
  """

  alias MyApp.OJS.Calls.{Attempt, Handles, Offers}
  alias MyApp.OJS.Calls.{Protocols, Structs}

  @deepest 200

  def deepest, do: @deepest
  def too_deep, do: throw({:refused, "a message has more than #{@deepest} levels of nesting"})

  @doc "`known` has the `:handles`, and as `:ids` the job's id in OJS and its row's, if it has one."
  def decode(data, known) do
    {message, <<>>} = term(data, known, @deepest)
    message
  end

  defp term(<<?n, rest::binary>>, _known, _room), do: {nil, rest}
  defp term(<<?t, rest::binary>>, _known, _room), do: {true, rest}
  defp term(<<?f, rest::binary>>, _known, _room), do: {false, rest}
  defp term(<<?c, number, rest::binary>>, _known, _room), do: {number, rest}
  defp term(<<?i, number::signed-64, rest::binary>>, _known, _room), do: {number, rest}
  defp term(<<?d, float::float, rest::binary>>, _known, _room), do: {float, rest}

  defp term(<<?a, size::16, name::binary-size(size), rest::binary>>, _known, _room) do
    {atom(name), rest}
  end

  defp term(<<tag, size::32, bytes::binary-size(size), rest::binary>>, known, _room)
       when tag in ~c"s+-o" do
    {sized(tag, bytes, known), rest}
  end

  defp term(<<?h, number::64, rest::binary>>, known, _room) do
    {Handles.fetch!(known.handles, number), rest}
  end

  defp term(<<?k, number::64, arity, rest::binary>>, _known, _room) do
    {Attempt.closure(number, arity), rest}
  end

  defp term(_data, _known, 0), do: too_deep()

  defp term(<<?r, size::32, names::binary-size(size), rest::binary>>, known, room) do
    keys = keys(names)
    {values, rest} = items(length(keys), rest, known, room - 1, [])
    {Structs.restore(:maps.from_list(:lists.zip(keys, values))), rest}
  end

  defp term(<<tag, count::32, rest::binary>>, known, room) when tag in ~c"lupmzj" do
    {items, rest} = items(count, rest, known, room - 1, [])
    {built(tag, items, known), rest}
  end

  defp items(0, rest, _known, _room, done), do: {:lists.reverse(done), rest}

  defp items(count, data, known, room, done) do
    {item, rest} = term(data, known, room)
    items(count - 1, rest, known, room, [item | done])
  end

  # The application knows the job by its row.
  defp sized(?s, id, %{ids: [id, row]}), do: row
  # A copy, or a value that is kept would keep the whole message.
  defp sized(?s, bytes, _known), do: :binary.copy(bytes)
  defp sized(?+, digits, _known), do: :binary.decode_unsigned(digits)
  defp sized(?-, digits, _known), do: -:binary.decode_unsigned(digits)
  defp sized(?o, text, _known), do: %Protocols{text: text}

  defp built(?l, items, _known), do: items
  defp built(?u, items, _known), do: List.to_tuple(items)
  defp built(?p, items, _known), do: Enum.drop(items, -1) ++ List.last(items)
  defp built(?z, [start], _known) when is_function(start, 0), do: Protocols.stream(start)

  defp built(?m, items, _known) do
    items
    |> Enum.chunk_every(2)
    |> Map.new(fn [key, value] -> {key, value} end)
    |> Structs.restore()
  end

  defp built(?j, [worker, args, options], known) do
    {{module, name, args}, _entry?} =
      Offers.find!("job " <> worker, [args, options], known.handles)

    apply(module, name, args)
  end

  defp keys(<<size::16, name::binary-size(size), rest::binary>>), do: [atom(name) | keys(rest)]
  defp keys(<<>>), do: []

  # The name is not quoted, as it may have come from private data.
  defp atom(name) do
    String.to_existing_atom(name)
  rescue
    _unknown -> throw({:refused, "a value holds an atom that the application does not have"})
  end
end
