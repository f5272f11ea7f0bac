defmodule MyApp.OJS.Calls.Handles do
  @moduledoc """
  The values that stay here while a handler holds them: pids, references, functions and the like.

  Equal values share a number. One is forgotten when the handler has released each copy it got.
  """

  def new, do: %{held: %{}, last: 0, numbers: %{}}

  def hold(handles, value) do
    case handles.numbers do
      %{^value => number} ->
        {number, update_in(handles.held[number], fn {value, copies} -> {value, copies + 1} end)}

      numbers ->
        number = handles.last + 1
        held = Map.put(handles.held, number, {value, 1})
        {number, %{held: held, last: number, numbers: Map.put(numbers, value, number)}}
    end
  end

  def held?(handles, value), do: is_map_key(handles.numbers, value)

  def fetch!(handles, number), do: elem(Map.fetch!(handles.held, number), 0)

  def release(handles, numbers), do: Enum.reduce(numbers, handles, &release_one(&2, &1))

  defp release_one(%{held: held, numbers: numbers} = handles, number) do
    case Map.fetch!(held, number) do
      {value, 1} ->
        %{handles | held: Map.delete(held, number), numbers: Map.delete(numbers, value)}

      {value, copies} ->
        %{handles | held: %{held | number => {value, copies - 1}}}
    end
  end
end
