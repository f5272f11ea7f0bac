defmodule MyApp.OJS.Turn do
  @moduledoc """
  Takes turns at sending unique jobs.

  The PostgreSQL server locks up if enough of them arrive at once, so a node sends only a few. The
  Redis server lets in two duplicates that arrive together, so there the sender must also hold a
  note under the job's key, as the workers do.
  """

  alias MyApp.OJS.{HTTP, Notes, Unique, Wire}

  @at_once 4
  # Seconds after which the server frees the key of a node that died in its turn.
  @longest 30
  @poll 20
  @polls 250

  @doc "Calls `fun` in the turn of `key`, or gives `{:error, why}`."
  def take(key, backend, fun) do
    slot = :erlang.phash2(key, @at_once)

    in_slot = fn ->
      if backend == "redis", do: with_note(key, note_id(slot), fun), else: fun.()
    end

    with :aborted <- :global.trans({{__MODULE__, slot}, self()}, in_slot, [node()], 0) do
      Process.sleep(Enum.random(1..10))
      take(key, backend, fun)
    end
  end

  # The server deletes no job, but overwrites one of the same id, so each slot has one note.
  defp note_id(slot) do
    with nil <- :persistent_term.get({__MODULE__, slot}, nil) do
      id = Wire.new_id()
      :persistent_term.put({__MODULE__, slot}, id)
      id
    end
  end

  defp with_note(key, id, fun) do
    note = key |> Notes.request(%{}, nil) |> Notes.keyed(Unique.unfinished(), @longest)
    result = with :ok <- hold(%{note | "id" => id}, false, @polls), do: fun.()
    Notes.cancel(id)
    result
  end

  defp hold(_note, _stored?, 0), do: {:error, "another sender holds its unique key"}

  # Notes can race too. Of those that are stored, only one keeps the key.
  defp hold(%{"id" => id} = note, stored?, polls) do
    case HTTP.request(:post, "/v1/jobs", note) do
      {:ok, 200, %{"job" => %{"id" => ^id}}} ->
        :ok

      {:ok, 200, %{"job" => _another}} ->
        # A key from an earlier turn may still lead to this note, and hold another sender up.
        if stored?, do: Notes.cancel(id)
        Process.sleep(@poll)
        hold(note, false, polls - 1)

      {:ok, 201, _created} ->
        hold(note, true, polls - 1)

      reply ->
        HTTP.failure(reply)
    end
  end
end
