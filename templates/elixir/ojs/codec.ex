defmodule MyApp.OJS.Codec do
  @moduledoc """
  JSON in the one form that every producer sends, with sorted keys and no spaces.

  OJS servers compare the args of unique jobs byte by byte.
  """

  # Oban needs one of the two.
  @library if Code.ensure_loaded?(JSON), do: JSON, else: Jason

  def decode(text), do: @library.decode(text)

  @doc "Encodes plain JSON terms: string keys, and no atoms but `nil`, `true` and `false`."
  def encode(term), do: IO.iodata_to_binary(value(term))

  def digest(term), do: Base.encode16(:crypto.hash(:sha256, encode(term)), case: :lower)

  defp value(nil), do: "null"
  defp value(flag) when is_boolean(flag), do: Atom.to_string(flag)
  defp value(number) when is_integer(number), do: Integer.to_string(number)
  defp value(number) when is_float(number), do: :erlang.float_to_binary(number, [:short])
  defp value(text) when is_binary(text), do: [?", for(<<byte <- text>>, do: escape(byte)), ?"]
  defp value(list) when is_list(list), do: [?[, Enum.map_intersperse(list, ?,, &value/1), ?]]

  defp value(map) when is_map(map) do
    pairs = for {key, item} <- Enum.sort(map), do: [value(key), ?:, value(item)]

    [?{, Enum.intersperse(pairs, ?,), ?}]
  end

  defp escape(?"), do: "\\\""
  defp escape(?\\), do: "\\\\"
  defp escape(?\b), do: "\\b"
  defp escape(?\t), do: "\\t"
  defp escape(?\n), do: "\\n"
  defp escape(?\f), do: "\\f"
  defp escape(?\r), do: "\\r"
  defp escape(byte) when byte < 0x20, do: ["\\u00", Base.encode16(<<byte>>)]
  defp escape(byte), do: byte
end
