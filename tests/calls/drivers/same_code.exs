# Prints each pair of sources that parse differently, and then how many parse alike.
defmodule Same do
  def code(source) do
    with {:ok, quoted} <- Code.string_to_quoted(source, warnings: false) do
      quoted |> Macro.prewalk(&unpiped/1) |> Macro.postwalk(&plain/1)
    end
  end

  defp unpiped({:|>, _, [left, right]}), do: Macro.pipe(left, called(right), 0)
  defp unpiped({:__block__, _, [only]}), do: unpiped(only)
  defp unpiped(other), do: other

  defp called({name, meta, nil}), do: {name, meta, []}
  defp called(call), do: call

  # The printer has one spelling for each of these.
  defp plain({kind, _, [{name, _, nil} | rest]}) when kind in [:def, :defp],
    do: plain({kind, [], [{name, [], []} | rest]})

  defp plain({:when, _, [{name, _, nil}, guard]}), do: {:when, [], [{name, [], nil}, guard]}
  defp plain({:-, _, [number]}) when is_number(number), do: -number
  defp plain({:sigil_S, _, [{:<<>>, _, [text]}, []]}), do: text

  defp plain({:sigil_c, _, [{:<<>>, _, [text]}, []]}) when is_binary(text),
    do: to_charlist(unescaped(text))

  defp plain({{:., _, [List, :to_charlist]}, _, _}), do: :interpolated_charlist
  defp plain({:sigil_c, _, _}), do: :interpolated_charlist

  defp plain({sigil, _, [{:<<>>, _, parts}, modifiers]}) when sigil in [:sigil_s, :sigil_w] do
    {sigil, [], [for(part <- parts, part != "", do: unescaped(part)), modifiers]}
  end

  defp plain({:<<>>, _, parts}), do: {:<<>>, [], Enum.reject(parts, &(&1 == ""))}
  defp plain({form, _meta, args}) when is_list(args), do: {form, [], with_block_apart(args)}
  defp plain({form, _meta, args}), do: {form, [], args}
  defp plain(other), do: other

  defp with_block_apart(args) do
    with [{_, _} | _] = last <- List.last(args),
         true <- Keyword.keyword?(last) and Keyword.has_key?(last, :do) do
      {blocks, options} = Keyword.split(last, ~w(do else rescue catch after)a)
      Enum.drop(args, -1) ++ Enum.reject([options, Enum.sort(blocks)], &(&1 == []))
    else
      _ -> args
    end
  end

  defp unescaped(part), do: if(is_binary(part), do: Macro.unescape_string(part), else: part)
end

pairs =
  for pair <- String.split(File.read!(hd(System.argv())), "\0\0"), do: String.split(pair, "\0")

# The source may be for a newer Elixir.
parsed =
  for [source, printed] <- pairs,
      not match?({:error, _}, Same.code(source)),
      do: {source, printed}

{alike, others} =
  Enum.split_with(parsed, fn {one, other} -> Same.code(one) == Same.code(other) end)

for {source, printed} <- Enum.take(others, 3), do: IO.puts("#{source}\n#{printed}")
IO.puts(length(alike))
