defmodule MyApp.OJS.Push do
  @moduledoc """
  Enqueues one job in OJS, under the id in its body.

  Servers match unique jobs more widely than Oban does, so the job that they call a duplicate is
  held to Oban's own rule. In doubt the new job runs.
  """

  alias MyApp.OJS.{Codec, HTTP, Notes, Remote}
  alias MyApp.OJS.{Server, Ticket, Turn, Unique}
  alias MyApp.OJS.Wire

  @largest 1_000_000
  # The specification's limit. The Redis and PostgreSQL servers have none.
  @largest_meta 65_536
  @refusals [400, 413, 422]
  @claims 10

  @doc """
  Gives `:ok`, `{:duplicate, id}`, `{:refused, why}` if the server will never take the job, or
  `{:error, why}` if it may or may not have it.
  """
  def run(body, nil), do: body |> post() |> result()

  def run(body, rule) do
    with {:ok, %{backend: backend}} <- Remote.get() do
      Turn.take(Unique.key(body, rule), backend, fn ->
        if backend == "postgres" and Enum.any?(rule["states"], &Unique.finished?/1),
          do: with_ticket(body, rule, @claims),
          else: push(body, rule, Unique.states_for(rule, backend), backend)
      end)
    end
  end

  defp with_ticket(_body, _rule, 0), do: {:error, "another sender holds its unique key"}

  defp with_ticket(%{"id" => id} = body, rule, claims) do
    with {:ok, ticket} <- Ticket.claim(body, rule, id) do
      if Ticket.job_id(ticket) == id do
        with {:duplicate, holder} <-
               push(body, rule, Unique.states_for(rule, "postgres"), "postgres"),
             {:ok, _cancelled} <- Server.cancel(ticket),
             {:ok, _ticket} <- Ticket.claim(body, rule, holder),
             do: {:duplicate, holder}
      else
        with {:ok, _free} <- contest(ticket, body, rule), do: with_ticket(body, rule, claims - 1)
      end
    end
  end

  # Another job's ticket either makes this job a duplicate or gives way to it.
  defp contest(ticket, body, rule) do
    case Server.current(Ticket.job_id(ticket)) do
      {:ok, holder} ->
        if Unique.blocks?(holder, body, rule),
          do: {:duplicate, holder["id"]},
          else: Server.cancel(ticket)

      :missing ->
        if HTTP.in_flight?(Wire.parse_time(ticket["created_at"])),
          do: {:ok, Process.sleep(100)},
          else: Server.cancel(ticket)

      {:error, why} ->
        {:error, why}
    end
  end

  defp push(body, _rule, [], _backend), do: run(body, nil)

  defp push(body, rule, states, backend) do
    with {:ok, 200, %{"job" => %{"state" => state} = holder}} <-
           post(Wire.with_unique(body, rule, states)),
         {:ok, holder} <- Server.with_meta(holder),
         {:ok, current} <- Server.follow(holder) do
      cond do
        # An earlier try got through.
        holder["id"] == body["id"] ->
          :ok

        Unique.blocks?(current, body, rule) ->
          {:duplicate, current["id"]}

        # Only Redis hands the key of an unfinished job on to a new one.
        state in states and (backend == "redis" or Unique.finished?(state)) ->
          push(body, rule, states -- [state], backend)

        true ->
          run(body, nil)
      end
    else
      :missing -> run(body, nil)
      reply -> result(reply)
    end
  end

  defp post(body) do
    request = Codec.encode(body)

    if byte_size(request) > @largest do
      {:refused, "it takes #{byte_size(request)} bytes, and the limit for one job is #{@largest}"}
    else
      case HTTP.request(:post, "/v1/jobs", request) do
        {:ok, status, _job} = reply when status in [200, 201] -> reply
        {:ok, status, _error} = reply when status in @refusals -> without_meta(body) || reply
        # The reply may have been lost on its way back, or be the server's word for a repeated id.
        reply -> if Server.shows?(body["id"]), do: :ok, else: reply
      end
    end
  end

  defp without_meta(body) do
    if byte_size(Codec.encode(body["meta"])) > @largest_meta do
      note = Notes.request([body["meta"]], %{}, Unique.century())

      with :ok <- run(note, nil) do
        body |> Map.delete("meta") |> Wire.carry(%{"meta_in" => note["id"]}) |> post()
      end
    end
  end

  defp result(:ok), do: :ok
  defp result({:refused, why}), do: {:refused, why}
  defp result({:ok, status, %{"job" => _job}}) when status in [200, 201], do: :ok

  defp result({:ok, status, _error} = reply) when status in @refusals do
    {:error, why} = HTTP.failure(reply)
    {:refused, why}
  end

  defp result(reply), do: HTTP.failure(reply)
end
