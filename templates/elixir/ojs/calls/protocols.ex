defmodule MyApp.OJS.Calls.Protocols do
  @moduledoc """
  What a handler cannot do by itself with the application's values: print, encode and walk them.

  The struct stands for a value that is only there to be printed, such as a pid of another attempt.
  """

  defstruct [:text]

  defimpl Inspect do
    def inspect(%{text: text}, _options), do: text
  end

  @json if Code.ensure_loaded?(Jason), do: Jason, else: JSON

  def json(value), do: apply(@json, :encode!, [value])

  # Any module could be named, and only an exception's `message/1` is sure to be harmless.
  def message(%module{} = exception) do
    %{__exception__: true} = module.__struct__()
    Exception.message(exception)
  end

  def show(value, limit), do: inspect(value, limit: limit)

  @doc "Gives a cursor for `next/1`. It is kept in this process, where a transaction may be open."
  def start(enumerable) do
    cursor = System.unique_integer([:positive])
    step = fn item, nil -> {:suspend, {item}} end
    Process.put({__MODULE__, cursor}, &Enumerable.reduce(enumerable, &1, step))
    cursor
  end

  @doc "Gives `[item]`, or `[]` at the end."
  def next(cursor) do
    case (Process.delete({__MODULE__, cursor}) || (&{:done, &1})).({:cont, nil}) do
      {:suspended, {item}, rest} ->
        Process.put({__MODULE__, cursor}, rest)
        [item]

      # A stream such as `take` stops with its last item in hand.
      {_done, {item}} ->
        [item]

      {_done, _nothing} ->
        []
    end
  end

  def halt(cursor) do
    if rest = Process.delete({__MODULE__, cursor}), do: rest.({:halt, nil})
    :ok
  end

  @doc "A handler's stream. `start` gives a closure like `next/1`, and one like `halt/1`."
  def stream(start) do
    step = fn {next, _halt} = closures ->
      with [] <- next.() do
        {:halt, closures}
      else
        item -> {item, closures}
      end
    end

    Stream.resource(start, step, fn {_next, halt} -> halt.() end)
  end
end
