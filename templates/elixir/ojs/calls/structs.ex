defmodule MyApp.OJS.Calls.Structs do
  @moduledoc "Gives the structs that a project builds by itself the form that they have on this node."

  alias MyApp.OJS.Rows

  @doc "The modules whose structs and atoms a project's library can make."
  def modules do
    [Calendar.ISO, Date, Date.Range, DateTime, Decimal, File.Stat, Jason.DecodeError] ++
      [NaiveDateTime, Oban.Config, Oban.Job, Oban.Worker, Range, Time, URI] ++
      Enum.flat_map([:ecto, :elixir], &(Application.spec(&1, :modules) || []))
  end

  @doc "Atoms that a project sends, and that some versions of Oban or Elixir do not have."
  def atoms do
    ~w(cancelled_at conflict? discarded_at dispatch_cooldown get_dynamic_repo insert_trigger)a ++
      ~w(disabled replace shutdown_grace_period testing unique unsaved_error version)a ++
      [Oban.Engines.Basic, Oban.Pro.Engines.Smart]
  end

  def restore(%{__enumerable__: _handle} = struct), do: Map.delete(struct, :__enumerable__)
  def restore(%{__struct__: MapSet, map: members}), do: MapSet.new(Map.keys(members))
  def restore(%{__struct__: Regex, opts: opts, source: source}), do: Regex.compile!(source, opts)

  def restore(%{__struct__: Oban.Job} = job) when not is_map_key(job, :__meta__) do
    with %{__meta__: meta} = job <- filled(job), do: %{job | __meta__: %{meta | state: :loaded}}
  end

  def restore(%{__struct__: Oban.Config} = conf) when not is_map_key(conf, :plugins) do
    configs = Rows.configs()

    case with([] <- Enum.filter(configs, &(&1.name == Map.get(conf, :name))), do: configs) do
      [running] -> Map.merge(running, Map.take(conf, [:prefix, :repo]))
      _several -> throw({:refused, "the job does not say which Oban instance it belongs to"})
    end
  end

  def restore(%{__struct__: Ecto.Changeset, data: data, types: types} = changeset) do
    whole = %{changeset | types: Map.new(types, &{elem(&1, 0), whole_type(&1, data)})}
    # A project has only this default, which was a function before Ecto 3.14.
    given = with %{empty_values: [""]} <- whole, do: Map.delete(whole, :empty_values)
    Map.merge(struct(Ecto.Changeset), given)
  end

  def restore(%{__exception__: true, __struct__: module} = exception) when is_atom(module) do
    if function_exported?(module, :__struct__, 0),
      do: Map.merge(module.__struct__(), exception),
      else: exception
  end

  def restore(%{__struct__: module} = struct)
      when is_atom(module) and not is_map_key(struct, :__meta__) do
    if Code.ensure_loaded?(module) and function_exported?(module, :__schema__, 2) do
      # In an association that it does not set, a project has nil or a NotLoaded with no fields.
      blanks = [nil, %{__struct__: Ecto.Association.NotLoaded}]
      unset = Enum.filter(module.__schema__(:associations), &(Map.get(struct, &1) in blanks))
      Map.merge(module.__struct__(), Map.drop(struct, unset))
    else
      struct
    end
  end

  def restore(other), do: other

  # A project knows only part of a relation, and has a sentence for a type that it lacks.
  defp whole_type({name, {tag, relation}}, %schema{})
       when tag in [:assoc, :embed] and not is_map_key(relation, :on_cast),
       do: schema.__changeset__()[name]

  defp whole_type({name, why}, %schema{}) when is_binary(why), do: schema.__changeset__()[name]
  defp whole_type({_name, type}, _data), do: type

  defp filled(fields), do: struct(fields.__struct__, Map.from_struct(fields))
end
