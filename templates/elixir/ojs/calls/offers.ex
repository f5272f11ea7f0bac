defmodule MyApp.OJS.Calls.Offers do
  @moduledoc "Turns the names in `Listed` into the calls that this node can make, and refuses others."

  require Logger

  alias MyApp.OJS.Calls.{Handles, Listed}
  alias MyApp.OJS.Calls.{Protocols, Structs}
  alias MyApp.OJS.Rows

  @otp_app :my_app
  # These only read the values that they are given.
  @always %{
    "apply" => {:erlang, :apply},
    "halt" => {Protocols, :halt},
    "inspect" => {Protocols, :show},
    "json" => {Protocols, :json},
    "message" => {Protocols, :message},
    "next" => {Protocols, :next},
    "start" => {Protocols, :start},
    "to_string" => {String.Chars, :to_string}
  }

  @doc "Loads the application's code, whose atoms handlers use, and compiles the queries."
  def prepare do
    listed = Listed.calls()
    named = for %{module: name} <- listed, do: module(name)
    own = Application.spec(@otp_app, :modules) || []
    :code.ensure_modules_loaded(Enum.uniq(named ++ own ++ Structs.modules()))
    owners = for %{query_of: owner} <- listed, uniq: true, do: owner
    Enum.each(owners, &compile/1)
    :persistent_term.put(__MODULE__, Map.new(listed, &{&1.name, offer(&1)}))
  end

  @doc """
  For each name that cannot be called: `nil` if it is not offered, or else why only its worker can
  call it.
  """
  def obstacles(names) do
    offers = :persistent_term.get(__MODULE__)
    for name <- names, {:no, why} <- [check(offers[name])], into: %{}, do: {name, why}
  end

  @doc "Gives the call, and whether it runs a worker whole. Throws `{:refused, why}`."
  def find!(name, [value | _] = args, handles) when name in ["apply", "start"] do
    # A struct that a caller made up could be a stream over any file.
    if not Handles.held?(handles, value), do: refuse("it walks and calls only what it has sent")
    {Tuple.insert_at(@always[name], 2, args), false}
  end

  def find!(name, [_ | _] = args, _handles) when is_map_key(@always, name) do
    {Tuple.insert_at(@always[name], 2, args), false}
  end

  def find!(name, args, _handles) when is_binary(name) and is_list(args) do
    case {:persistent_term.get(__MODULE__)[name], args} do
      {{:function, module, function, arity, entry?}, args} when length(args) == arity ->
        {{module, function, args}, entry?}

      {{:one_of, modules, function, arity}, [module | args]} when length(args) == arity ->
        if module not in modules, do: refuse("#{name} may not go to #{describe(module)}")
        {{module, function, args}, false}

      {{:with, module, function, first}, args} ->
        {{module, function, [first, args]}, false}

      _other ->
        refuse("it does not offer #{inspect(name, printable_limit: 200)}")
    end
  end

  @doc false
  def setting({application, key}, []), do: Application.fetch_env(application, key)

  @doc false
  def job(worker, [args, options]) do
    {module, function} =
      if function_exported?(Oban.Worker, :merge_opts, 2),
        do: {Oban.Worker, :merge_opts},
        else: {Keyword, :merge}

    Oban.Job.new(args, apply(module, function, [worker.__opts__(), options]))
  end

  # A handler drops the name of an application's only instance, and that may not be `Oban`.
  @doc false
  def oban(function, [first | rest] = args) when length(rest) < 2 do
    named? = rest != [] and (is_atom(first) or is_binary(first) or is_tuple(first))

    case Rows.configs() do
      [%{name: name}] when name != Oban and not named? -> apply(Oban, function, [name | args])
      _other -> apply(Oban, function, args)
    end
  end

  defp refuse(why), do: throw({:refused, why})

  defp describe(module), do: if(is_atom(module), do: inspect(module), else: "that value")

  defp check(nil), do: {:no, nil}
  defp check({:only_whole, why}), do: {:no, why}

  defp check({:with, __MODULE__, :setting, key}) do
    if not data?(setting(key, [])), do: {:no, "holds a function or a process"}
  end

  defp check(_callable), do: nil

  defp data?(%{__struct__: Regex}), do: true
  defp data?(%{} = map), do: data?(:maps.to_list(map))
  defp data?([head | tail]), do: data?(head) and data?(tail)
  defp data?(tuple) when is_tuple(tuple), do: data?(Tuple.to_list(tuple))
  defp data?(other), do: other == [] or is_atom(other) or is_number(other) or is_binary(other)

  defp offer(%{only_whole: why}), do: {:only_whole, why}
  defp offer(%{oban: name}), do: {:with, __MODULE__, :oban, String.to_atom(name)}
  defp offer(%{job_of: worker}), do: {:with, __MODULE__, :job, module(worker)}

  defp offer(%{application: application, key: key}) do
    {:with, __MODULE__, :setting, {String.to_atom(application), String.to_atom(key)}}
  end

  defp offer(%{one_of: names, function: function, name: name}) do
    modules = Enum.filter(Enum.map(names, &module/1), &Code.ensure_loaded?/1)
    {:one_of, modules, String.to_atom(function), arity(name) - 1}
  end

  defp offer(%{query_of: owner, function: function, name: name}) do
    if Code.ensure_loaded?(copy(owner)),
      do: {:function, copy(owner), String.to_atom(function), arity(name), false},
      else: {:only_whole, "is a query that does not compile outside its module"}
  end

  defp offer(%{module: name, function: function, arity: arity} = listed) do
    {module, function} = {module(name), String.to_atom(function)}

    cond do
      Code.ensure_loaded?(module) and function_exported?(module, function, arity) ->
        {:function, module, function, arity, is_map_key(listed, :is_entry)}

      macro_exported?(module, function, arity) ->
        {:only_whole, "is a macro"}

      is_map_key(listed, :is_guess) ->
        {:only_whole, "is private, or comes from a module that the source does not name"}

      true ->
        nil
    end
  end

  defp arity(name), do: name |> String.split("/") |> List.last() |> String.to_integer()

  defp module(":" <> name), do: String.to_atom(name)
  defp module(name), do: Module.concat([name])

  defp copy(owner), do: Module.concat(Listed, owner)

  defp compile(owner) do
    Code.ensure_loaded(module(owner))
    body = Code.string_to_quoted!(Listed.queries(owner))
    place = [file: "queries of #{owner}", line: 1]
    if not Code.ensure_loaded?(copy(owner)), do: Module.create(copy(owner), body, place)
  catch
    kind, reason ->
      problem = Exception.format_banner(kind, reason, __STACKTRACE__)
      Logger.warning("OJS bridge: #{owner} runs whole in Elixir, for its queries: #{problem}")
  end
end
