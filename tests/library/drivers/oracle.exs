# Evaluates one Elixir expression a line, and writes each one's answer and syntax tree as JSON.
#
#     elixir oracle.exs CASES OUTPUT
#
# A line `expression #=> equivalent` is for a function that this Elixir may lack. The equivalent
# gives the answer; where the function does exist, the two must agree.
defmodule Oracle do
  @helpers "[canonical_json: 1, exit_reason: 1, message: 1]"
  @short_escapes Map.new(Enum.zip(~c"\"\\\b\t\n\f\r", ~c"\"\\btnfr"))

  def main([cases, output]) do
    Calendar.put_time_zone_database(time_zone_database())
    Logger.configure(level: :debug)
    Logger.remove_backend(:console)
    Application.put_all_env(shop: [limit: 5, none: nil, mail: [mode: {:smtp, 25}, from: "a@b.c"]])
    Application.put_env(:other, Shop.Mailer, %{1 => Shop.Smtp, "host" => "h"})
    {_, _, env} = Code.eval_quoted_with_env(prelude(), [], Code.env_for_eval([]))
    lines = cases |> File.read!() |> String.split("\n", trim: true)
    File.write!(output, Enum.map(lines, &[line(&1, env), "\n"]))
  end

  defp time_zone_database do
    with {:module, database} <- Code.ensure_loaded(Timex.Timezone.Database),
         :ok <- Application.put_env(:tzdata, :autoupdate, :disabled, persistent: true),
         {:ok, _} <- Application.ensure_all_started(:gettext),
         {:ok, _} <- Application.ensure_all_started(:tzdata) do
      database
    else
      {:error, :nofile} -> Paris
    end
  end

  defp prelude do
    Code.string_to_quoted!("require Integer; require Logger; import Oracle, only: #{@helpers}")
  end

  @doc "The message of what `expression` raises."
  defmacro message(expression) do
    quote do
      try do
        unquote(expression)
      rescue
        exception -> Exception.message(exception)
      end
    end
  end

  @doc "Why `expression` exits, less the call that exited, which holds pids."
  defmacro exit_reason(expression) do
    quote do
      try do
        unquote(expression)
      catch
        :exit, {reason, _call} -> [:exit, reason]
      end
    end
  end

  @doc "The encoding that docs/library.md describes."
  def canonical_json(nil), do: "null"
  def canonical_json(value) when is_boolean(value) or is_number(value), do: to_string(value)
  def canonical_json(value) when is_atom(value), do: canonical_json(Atom.to_string(value))
  def canonical_json(%Date{} = value), do: canonical_json(Date.to_iso8601(value))
  def canonical_json(%DateTime{} = value), do: canonical_json(DateTime.to_iso8601(value))

  def canonical_json(value) when is_binary(value) do
    ~s("#{for character <- String.to_charlist(value), do: json_character(character)}")
  end

  def canonical_json(items) when is_list(items) do
    "[#{Enum.map_join(items, ",", &canonical_json/1)}]"
  end

  def canonical_json(map) when is_map(map) and not is_struct(map) do
    members =
      map
      |> Map.new(fn {key, item} -> {"#{if is_nil(key), do: "nil", else: key}", item} end)
      |> Enum.sort()
      |> Enum.map_join(",", fn {key, item} -> "#{canonical_json(key)}:#{canonical_json(item)}" end)

    "{#{members}}"
  end

  defp json_character(code) when is_map_key(@short_escapes, code), do: [?\\, @short_escapes[code]]
  defp json_character(code) when code < 32, do: "\\u00" <> Base.encode16(<<code>>)
  defp json_character(code), do: code

  defp line(text, env) do
    [expression | equivalent] =
      text |> String.split(" #=> ") |> Enum.map(&Code.string_to_quoted!(&1, warnings: false))

    real = if equivalent == [] or defined?(expression), do: [expression], else: []
    answers = Enum.map(equivalent ++ real, &~s("#{answer(&1, env)}"))
    ~s({"answers": [#{Enum.join(answers, ",")}], "tree": #{json(tree(expression))}})
  end

  defp defined?(expression) do
    Enum.all?(Macro.prewalker(expression), fn
      {{:., _, [{:__aliases__, _, names}, name]}, _, arguments} ->
        module = Module.concat(names)

        Code.ensure_loaded?(module) and function_exported?(module, name, length(arguments)) and
          not newer_option?(name, arguments)

      {:to_timeout, _, _} ->
        function_exported?(Kernel, :to_timeout, 1)

      _ ->
        true
    end)
  end

  # Before Elixir 1.15 this argument was a calendar.
  defp newer_option?(:utc_now, [_unit]), do: Version.match?(System.version(), "< 1.15.0")
  defp newer_option?(_name, _arguments), do: false

  defp answer(expression, env) do
    {value, _, _} = Code.eval_quoted_with_env(expression, [], env)
    dump(value)
  rescue
    exception -> "!" <> inspect(exception.__struct__)
  catch
    kind, value -> "!#{kind} #{dump(value)}"
  end

  defp dump(value) when is_integer(value), do: Integer.to_string(value)
  defp dump(value) when is_float(value), do: "f" <> Base.encode16(<<value::float>>)
  defp dump(value) when is_atom(value), do: ":" <> escape(Atom.to_string(value))
  defp dump(value) when is_binary(value), do: "'" <> escape(value) <> "'"
  defp dump(value) when is_tuple(value), do: "{" <> dump_all(Tuple.to_list(value)) <> "}"
  defp dump(value) when is_list(value) and length(value) >= 0, do: "[" <> dump_all(value) <> "]"

  defp dump(value) when is_map(value) do
    entries = for {key, item} <- Map.to_list(value), do: dump(key) <> "=" <> dump(item)
    "%{" <> Enum.join(Enum.sort(entries), ",") <> "}"
  end

  defp dump(_value), do: "?"

  defp dump_all(items), do: Enum.map_join(items, ",", &dump/1)

  defp escape(text), do: URI.encode(text, &(&1 in 32..126 and &1 not in ~c"\"%'\\"))

  defp tree({:|>, _, [left, right]}), do: tree(Macro.pipe(left, right, 0))
  defp tree({:__block__, _, steps}), do: ["block" | trees(steps)]

  defp tree({helper, _, [value]}) when helper in [:canonical_json, :exit_reason, :message] do
    [to_string(helper), tree(value)]
  end

  defp tree({:raise, _, arguments}), do: ["raise" | trees(arguments)]
  defp tree({:if, _, [test, arms]}), do: ["if" | trees([test, arms[:do], arms[:else]])]

  defp tree({:fn, _, [{:->, _, [parameters, body]}]}) do
    ["fn", Enum.map(parameters, &to_string(elem(&1, 0))), tree(body)]
  end

  defp tree({:{}, _, elements}), do: ["tuple" | trees(elements)]
  defp tree({left, right}), do: ["tuple" | trees([left, right])]
  defp tree(items) when is_list(items), do: ["list" | trees(items)]
  defp tree({:%{}, _, pairs}), do: ["map" | trees(Enum.flat_map(pairs, &Tuple.to_list/1))]
  defp tree({name, _, nil}), do: ["variable", to_string(name)]
  defp tree({range, _, bounds}) when range in [:.., :"..//"], do: call(Range, :new, bounds)

  defp tree({:sigil_r, _, [{:<<>>, _, [source]}, flags]}) do
    call(Regex, :compile!, [source, to_string(flags)])
  end

  defp tree({{:., _, [{:__aliases__, _, names}, name]}, _, arguments}) do
    call(Module.concat(names), name, arguments)
  end

  defp tree({{:., _, [module, name]}, _, arguments}) when is_atom(module) do
    call(module, name, arguments)
  end

  defp tree({{:., _, [value, name]}, _, []}), do: ["field", tree(value), to_string(name)]

  defp tree({form, _, _} = constant)
       when form in ~w(% <<>> __aliases__ sigil_c sigil_D sigil_N sigil_S sigil_T sigil_U)a do
    constant |> Code.eval_quoted() |> elem(0) |> constant()
  end

  defp tree({name, _, arguments}), do: call(Kernel, name, arguments)
  defp tree(literal), do: constant(literal)

  defp trees(expressions), do: Enum.map(expressions, &tree/1)
  defp constant(value), do: ["constant", Base.encode64(:erlang.term_to_binary(value))]

  defp call(module, name, arguments) do
    ["call", "#{inspect(module)}.#{name}/#{length(arguments)}" | trees(arguments)]
  end

  defp json(items) when is_list(items), do: "[" <> Enum.map_join(items, ",", &json/1) <> "]"
  defp json(text), do: ~s("#{text}")
end

defmodule Paris do
  @moduledoc "A time zone database that knows Paris in 2024, since Elixir comes with none."
  @behaviour Calendar.TimeZoneDatabase
  @winter %{utc_offset: 3600, std_offset: 0, zone_abbr: "CET"}
  @summer %{utc_offset: 3600, std_offset: 3600, zone_abbr: "CEST"}

  def time_zone_period_from_utc_iso_days({days, {parts, per_day}}, "Europe/Paris") do
    time = NaiveDateTime.from_gregorian_seconds(days * 86_400 + div(parts * 86_400, per_day))
    summer? = within?(time, ~N[2024-03-31 01:00:00], ~N[2024-10-27 01:00:00])
    {:ok, if(summer?, do: @summer, else: @winter)}
  end

  def time_zone_period_from_utc_iso_days(_days, zone), do: elsewhere(zone)

  def time_zone_periods_from_wall_datetime(time, "Europe/Paris") do
    cond do
      within?(time, ~N[2024-03-31 02:00:00], ~N[2024-03-31 03:00:00]) ->
        {:gap, {@winter, ~N[2024-03-31 02:00:00]}, {@summer, ~N[2024-03-31 03:00:00]}}

      within?(time, ~N[2024-03-31 03:00:00], ~N[2024-10-27 02:00:00]) ->
        {:ok, @summer}

      within?(time, ~N[2024-10-27 02:00:00], ~N[2024-10-27 03:00:00]) ->
        {:ambiguous, @summer, @winter}

      true ->
        {:ok, @winter}
    end
  end

  def time_zone_periods_from_wall_datetime(_time, zone), do: elsewhere(zone)

  defp elsewhere("Etc/UTC"), do: {:ok, %{utc_offset: 0, std_offset: 0, zone_abbr: "UTC"}}
  defp elsewhere(_zone), do: {:error, :time_zone_not_found}

  defp within?(time, from, until) do
    NaiveDateTime.compare(time, from) != :lt and NaiveDateTime.compare(time, until) == :lt
  end
end

Oracle.main(System.argv())
