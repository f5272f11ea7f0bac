# Just enough of Oban, Ecto and Jason for the bridge to compile without warnings. None of it works.
for {module, functions} <- [
      {Oban, insert: 2, whereis: 1},
      {Oban.Job, new: 2, states: 0},
      {Oban.Registry, via: 2},
      {Oban.Repo, all: 2, insert: 2, update_all: 3},
      {Oban.Engines.Basic, init: 2, fetch_jobs: 3},
      {Ecto.Changeset, apply_action: 2, put_change: 3}
    ] do
  defmodule module do
    for {name, arity} <- functions do
      args = Macro.generate_arguments(arity, __MODULE__)
      def unquote(name)(unquote_splicing(args)), do: {unquote(name), unquote(args)}
    end
  end
end

defmodule Oban.Engine do
  @callback init(term(), term()) :: term()
  @callback fetch_jobs(term(), term(), term()) :: term()
  @callback update_job(term(), term(), term()) :: term()
  @optional_callbacks update_job: 3
end

defmodule Ecto.Query do
  for name <- [:exclude, :limit, :order_by, :select, :where] do
    defmacro unquote(name)(query, _binding \\ [], expression) do
      pinned = for {:^, _, [value]} <- Macro.prewalker(expression), do: value
      inner = for {:subquery, _, [value]} <- Macro.prewalker(expression), do: value

      quote do: [unquote(query), unquote(pinned ++ inner)]
    end
  end
end

defmodule Jason do
  def decode(text), do: if(text == "{}", do: {:ok, %{}}, else: {:error, text})
end
