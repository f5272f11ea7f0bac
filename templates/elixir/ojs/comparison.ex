defmodule MyApp.OJS.Comparison do
  @moduledoc "Sets the outcomes of a worker's shadow runs beside those of its real runs on Oban."

  alias MyApp.OJS.{Copy, Routes, Rows, Server}

  @examples 5

  def run(worker) do
    name = Routes.name(worker)

    records =
      for conf <- Rows.instances(),
          %{args: args} <- Rows.about(conf, inspect(Copy), name),
          args["outcome"],
          do: args

    records
    |> Task.async_stream(&{verdict(&1, shadow(&1)), &1["job"]}, timeout: :infinity)
    |> Enum.group_by(fn {:ok, {verdict, _id}} -> verdict end, fn {:ok, {_verdict, id}} -> id end)
    |> report(name)
  end

  @doc "`{kind, text}` for the record of Oban's outcome and what the server says of its copy."
  def verdict(%{"outcome" => oban} = record, reply) do
    case reply do
      {:ok, %{"result" => %{"oban2ojs" => %{"shadow" => shadow}}}} -> judge(record, shadow)
      {:ok, _job} -> {:waiting, "Oban #{oban}, the shadow has not run yet"}
      :unsent -> {:waiting, "Oban #{oban}, the copy is not sent yet"}
      :missing -> {:unknown, "Oban #{oban}, OJS refused the copy or has dropped it"}
      {:error, why} -> {:unknown, "Oban #{oban}, OJS could not be asked: #{why}"}
    end
  end

  defp shadow(%{"body" => _body}), do: :unsent
  defp shadow(%{"id" => id}), do: Server.job(id)

  defp judge(%{"outcome" => oban} = record, %{"outcome" => outcome} = shadow) do
    cond do
      # Oban discards a job that fails its last attempt.
      outcome == oban or (record["last_attempt"] and {oban, outcome} == {"discarded", "failed"}) ->
        {:same, "both #{oban}"}

      outcome == "stopped" ->
        {:stopped, "Oban #{oban}, the shadow stopped before #{shadow["at"]}"}

      outcome == "not_run" ->
        {:unknown, "Oban #{oban}, no shadow run since nothing would stop #{shadow["at"]}"}

      outcome == "not_ported" ->
        {:different, "Oban #{oban}, the shadow waits for #{shadow["at"]}"}

      true ->
        {:different, "Oban #{oban}, the shadow #{outcome}"}
    end
  end

  defp report(groups, name) do
    for {{kind, text}, ids} <- Enum.sort(groups) do
      examples =
        if kind == :same, do: "", else: " (jobs #{Enum.join(Enum.take(ids, @examples), ", ")})"

      IO.puts("#{String.pad_leading("#{length(ids)}", 7)} #{kind}: #{text}#{examples}")
    end

    kinds = for {{kind, _text}, _ids} <- groups, do: kind

    cond do
      :different in kinds -> {:error, "some shadow runs of #{name} ended differently"}
      :unknown in kinds -> {:error, "some shadow runs of #{name} could not be compared"}
      :same in kinds or :stopped in kinds -> :ok
      true -> {:error, "no shadow run of #{name} has finished in the last week"}
    end
  end
end
