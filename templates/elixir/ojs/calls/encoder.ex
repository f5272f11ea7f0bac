defmodule MyApp.OJS.Calls.Encoder do
  @moduledoc "Writes a message for a handler. What cannot leave this node is left with `Handles`."

  alias MyApp.OJS.Calls.{Attempt, Decoder, Handles}

  # The projects can walk these by themselves.
  @plain_enumerables [Date.Range, Range]
  @largest 0x7FFFFFFFFFFFFFFF

  @doc "Gives iodata and the handles. Throws `{:refused, why}` for a value that is too deep."
  def encode(message, handles), do: term(message, handles, Decoder.deepest())

  defp term(nil, handles, _room), do: {"n", handles}
  defp term(true, handles, _room), do: {"t", handles}
  defp term(false, handles, _room), do: {"f", handles}
  defp term(atom, handles, _room) when is_atom(atom), do: {[?a | name(atom)], handles}
  defp term(float, handles, _room) when is_float(float), do: {<<?d, float::float>>, handles}
  defp term(number, handles, _room) when is_integer(number), do: {integer(number), handles}

  defp term(binary, handles, _room) when is_binary(binary) do
    {[<<?s, byte_size(binary)::32>> | binary], handles}
  end

  defp term(_value, _handles, 0), do: Decoder.too_deep()
  defp term(list, handles, room) when is_list(list), do: items(?l, list, handles, room)

  defp term(tuple, handles, room) when is_tuple(tuple) do
    items(?u, Tuple.to_list(tuple), handles, room)
  end

  defp term(%{__struct__: MapSet, map: %{}} = set, handles, room) do
    map(%{__struct__: MapSet, map: Map.new(set, &{&1, []}), version: 2}, handles, room)
  end

  # Newer versions hold a regex's options as a list, and still print them as letters.
  defp term(%{__struct__: Regex, opts: opts, source: source} = regex, handles, room) do
    letters = Regex.run(~r/\A~r.*\/(\w*)\z/s, inspect(regex), capture: :all_but_first)
    map(%{__struct__: Regex, opts: hd(letters || [opts]), source: source}, handles, room)
  end

  defp term(%{__struct__: module} = struct, handles, room) when is_atom(module) do
    if module not in @plain_enumerables and enumerable?(struct),
      do: map(Map.put(struct, :__enumerable__, {__MODULE__, struct}), handles, room),
      else: map(struct, handles, room)
  end

  defp term(map, handles, room) when is_map(map), do: map(map, handles, room)

  defp term(function, handles, _room) when is_function(function) do
    case Attempt.number(function) do
      nil ->
        handle(function, elem(Function.info(function, :arity), 1), inspect(function), handles)

      number ->
        {<<?k, number::64, 0>>, handles}
    end
  end

  defp term(other, handles, _room), do: handle(other, -1, inspect(other), handles)

  defp handle(value, arity, text, handles) do
    {number, handles} = Handles.hold(handles, value)
    {[<<?h, number::64, arity::16, byte_size(text)::32>> | text], handles}
  end

  defp integer(number) when number in 0..255, do: <<?c, number>>
  defp integer(number) when number in -@largest..@largest, do: <<?i, number::64>>

  defp integer(number) do
    digits = :binary.encode_unsigned(abs(number))
    [<<if(number < 0, do: ?-, else: ?+), byte_size(digits)::32>> | digits]
  end

  defp name(atom) do
    text = Atom.to_string(atom)
    <<byte_size(text)::16, text::binary>>
  end

  # The keys of a struct, or of a map like one, come as one block that a reader can remember.
  defp map(map, handles, room) do
    {keys, values} = :lists.unzip(:maps.to_list(map))

    case remembered_block(Map.get(map, :__struct__), keys) do
      nil -> items(?m, Enum.flat_map(:maps.to_list(map), &Tuple.to_list/1), handles, room)
      block -> fields(values, handles, room - 1, block)
    end
  end

  # Rows come by the hundred, all with the same keys.
  defp remembered_block(module, keys) when is_atom(module) do
    case Process.get({__MODULE__, module}) do
      {^keys, block} -> block
      _other -> tap(block(keys), &Process.put({__MODULE__, module}, {keys, &1}))
    end
  end

  defp remembered_block(_other, keys), do: block(keys)

  defp block(keys) do
    if keys != [] and Enum.all?(keys, &is_atom/1) do
      names = IO.iodata_to_binary(Enum.map(keys, &name/1))
      <<?r, byte_size(names)::32, names::binary>>
    end
  end

  defp fields([], handles, _room, done), do: {done, handles}

  defp fields([value | rest], handles, room, done) do
    {data, handles} = field(value, handles, room)
    fields(rest, handles, room, [done | data])
  end

  defp field({__MODULE__, enumerable}, handles, _room), do: handle(enumerable, -1, "", handles)
  defp field(value, handles, room), do: term(value, handles, room)

  defp items(tag, list, handles, room), do: items(tag, list, handles, room - 1, 0, [])

  defp items(tag, [item | rest], handles, room, count, done) do
    {data, handles} = term(item, handles, room)
    items(tag, rest, handles, room, count + 1, [done | data])
  end

  defp items(tag, [], handles, _room, count, done), do: {[<<tag, count::32>> | done], handles}

  defp items(?l, tail, handles, room, count, done),
    do: items(?p, [tail], handles, room, count, done)

  # Asking is slow where protocols are not consolidated.
  defp enumerable?(%{__struct__: module} = struct) do
    with nil <- :persistent_term.get({__MODULE__, module}, nil) do
      answer = Enumerable.impl_for(struct) != nil
      :persistent_term.put({__MODULE__, module}, answer)
      answer
    end
  end
end
