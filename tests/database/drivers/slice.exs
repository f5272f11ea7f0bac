# Copies just the part of an application that some functions reach, so that it compiles without the
# application's dependencies. What is copied is not changed.
#
#     elixir -r stand_ins.ex slice.exs APP OUT MODULE.FUNCTION... -MODULE...
#
# A module with a minus is left out, though others name it.
defmodule Slice do
  @definitions ~w(def defp defmacro defmacrop defguard defguardp defdelegate)a
  # Ecto, Oban and Elixir use these without the application naming them.
  @callbacks ~w(__using__ autogenerate cast default_options dump embed_as equal? exception
                get_dynamic_repo load message new prepare_query type)a
  @read_by_ecto ~w(enforce_keys foreign_key_type primary_key schema_prefix timestamps_opts)a

  def main([root, out | functions]) do
    files = Path.wildcard(Path.join(root, "**/lib/**/*.ex"))
    left_out = for "-" <> name <- functions, do: name
    modules = files |> Enum.flat_map(&modules_in/1) |> Map.new() |> Map.drop(left_out)
    roots = for name <- functions, not String.starts_with?(name, "-"), do: {Path.rootname(name), last(name)}
    reached = Enum.reduce(roots, MapSet.new(), &reach(&1, &2, modules))

    for {name, %{parent: nil}} <- modules, {name, :module} in reached do
      File.write!(Path.join(out, "#{name}.ex"), Macro.to_string(copy(name, modules, reached)))
    end
  end

  defp modules_in(file) do
    case Code.string_to_quoted(File.read!(file), warnings: false) do
      {:ok, tree} -> Enum.flat_map(forms(tree), &modules(&1, nil, []))
      # It needs a newer Elixir.
      {:error, _} -> []
    end
  end

  defp forms({:__block__, _, forms}), do: forms
  defp forms(form), do: [form]

  defp modules({:defmodule, _, [{:__aliases__, _, parts}, [do: body]]}, parent, outer) do
    name = join(List.wrap(parent) ++ parts, parent)
    aliases = Enum.flat_map(Macro.prewalker(body), &aliases(&1, name)) ++ outer
    module = %{name: name, parent: parent, forms: forms(body), aliases: aliases}
    [{name, module} | Enum.flat_map(forms(body), &modules(&1, name, aliases))]
  end

  defp modules(_form, _parent, _outer), do: []

  defp aliases({:alias, _, [{{:., _, [base, :{}]}, _, members}]}, own) do
    for {_, _, parts} <- members, do: {List.last(parts), join([base | parts], own)}
  end

  defp aliases({:alias, _, [target, [as: {_, _, [short]}]]}, own), do: [{short, join([target], own)}]
  defp aliases({:alias, _, [target | _]}, own), do: [{last(join([target], own)), join([target], own)}]
  defp aliases({:defmodule, _, [{_, _, [first | _]}, _]}, own), do: [{first, "#{own}.#{join([first], own)}"}]
  defp aliases(_node, _own), do: []

  defp last(name), do: name |> String.split(".") |> List.last() |> String.to_atom()

  defp join(parts, own) do
    Enum.map_join(parts, ".", fn
      {:__MODULE__, _, _} -> own
      {:__aliases__, _, inner} -> join(inner, own)
      part when is_tuple(part) -> "?"
      part -> to_string(part)
    end)
  end

  # Every module of the application that a node may name. An alias's scope is ignored.
  defp named({:__MODULE__, _, _}, module, _modules), do: [module.name]

  defp named({:__aliases__, _, [first | rest] = parts}, module, modules) do
    aliased = for {^first, target} <- module.aliases, do: [target | rest]
    [parts | aliased] |> Enum.map(&join(&1, module.name)) |> Enum.filter(&modules[&1])
  end

  defp named(_node, _module, _modules), do: []

  # The functions and attributes that a form defines. One that defines none is part of the module.
  defp defined({kind, meta, [{:when, _, [head | _]} | _]}) when kind in @definitions,
    do: defined({kind, meta, [head]})

  defp defined({kind, _, [{name, _, _} | _]}) when kind in @definitions, do: [name]
  defp defined({:@, _, [{name, _, [_]}]}), do: [{:@, name}]
  defp defined({kind, _, _}) when kind in [:defmodule, :defimpl], do: [:never]

  defp defined({kind, _, arguments}) when kind in [:for, :if, :unless] do
    for {_, body} <- List.last(arguments), form <- forms(body), name <- defined(form), do: name
  end

  defp defined(_form), do: []

  defp defines?(form, :module), do: defined(form) == []
  defp defines?(form, name), do: name in defined(form)

  defp reach({owner, name} = wanted, reached, modules) do
    if wanted in reached do
      reached
    else
      module = modules[owner]
      own = [:module | @callbacks] ++ Enum.map(@read_by_ecto, &{:@, &1})
      around = Enum.map(own, &{owner, &1}) ++ Enum.map(List.wrap(module.parent), &{&1, :module})
      code = for form <- module.forms, defines?(form, name), do: without_aliases(form)
      needed = Enum.flat_map(Macro.prewalker(code), &needs(&1, module, modules))
      Enum.reduce(around ++ needed, MapSet.put(reached, wanted), &reach(&1, &2, modules))
    end
  end

  defp without_aliases(form),
    do: Macro.prewalk(form, &if(match?({:alias, _, [_ | _]}, &1), do: nil, else: &1))

  defp needs({:@, _, [{name, _, _}]}, module, _modules), do: [{module.name, {:@, name}}]

  defp needs({{:., _, [target, name]}, _, _}, module, modules),
    do: for(owner <- named(target, module, modules), do: {owner, name})

  defp needs({:import, _, [target, [only: only]]}, module, modules) when is_list(only),
    do: for(owner <- named(target, module, modules), {name, _} <- only, do: {owner, name})

  defp needs({:defdelegate, _, [{name, _, _}, options]}, module, modules),
    do: for(owner <- named(options[:to], module, modules), do: {owner, options[:as] || name})

  defp needs({:__aliases__, _, _} = node, module, modules),
    do: for(owner <- named(node, module, modules), do: {owner, :module})

  defp needs({name, _, _}, module, modules) when is_atom(name) do
    imported = for {:import, _, [target | _]} <- module.forms, do: named(target, module, modules)

    for owner <- [module.name | List.flatten(imported)],
        Enum.any?(modules[owner].forms, &defines?(&1, name)),
        do: {owner, name}
  end

  defp needs(_node, _module, _modules), do: []

  defp copy(name, modules, reached) do
    module = modules[name]
    body = Enum.flat_map(module.forms, &kept(&1, module, modules, reached))
    short = String.replace_prefix(name, "#{module.parent}.", "")
    {:defmodule, [], [Code.string_to_quoted!(short), [do: {:__block__, [], body}]]}
  end

  defp kept({:defmodule, _, [inner, _]}, module, modules, reached) do
    name = join([module.name, inner], module.name)
    if {name, :module} in reached, do: [copy(name, modules, reached)], else: []
  end

  defp kept({kind, _, [{:__aliases__, _, _} = target | _]} = form, module, modules, _reached)
       when kind in [:use, :import, :require] do
    library = Module.concat([join([target], module.name)])
    if named(target, module, modules) != [] or Code.ensure_loaded?(library), do: [form], else: []
  end

  defp kept(form, module, _modules, reached) do
    names = defined(form)
    if names == [] or Enum.any?(names, &({module.name, &1} in reached)), do: [form], else: []
  end
end

Slice.main(System.argv())
