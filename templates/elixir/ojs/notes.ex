defmodule MyApp.OJS.Notes do
  @moduledoc """
  Facts that the bridge shares with the workers, kept on the server as jobs.

  A scheduled note expires when its time comes, since every worker acknowledges those of its queue.
  """

  alias MyApp.OJS.{HTTP, Server, Unique, Wire}

  @day 24 * 60 * 60
  @most_writes 20

  @doc "The request for a note that lasts `seconds`, or for ever if that is nil."
  def request(args, note, seconds) do
    %{
      "args" => args,
      "id" => Wire.new_id(),
      "meta" => %{"note" => note},
      "options" => options(seconds),
      "type" => "oban2ojs.note"
    }
  end

  @doc "The request with its args as a key, which it holds in these states."
  def keyed(request, states, period \\ nil) do
    rule = %{"fields" => ~w(type args), "period" => period}

    put_in(request["options"]["unique"], Unique.option(rule, [], states, 0))
  end

  @doc "The note under `key`, which is this one if there was none. It lasts a week."
  def settle(key, note, writes \\ @most_writes) do
    body = keyed(request(key, note, 7 * @day), Unique.states())

    # The Redis server can accept two notes that arrive together. Only one keeps the key.
    case HTTP.request(:post, "/v1/jobs", body) do
      {:ok, 200, %{"job" => holder}} -> {:ok, holder["meta"]["note"]}
      {:ok, 201, _created} when writes > 1 -> settle(key, note, writes - 1)
      reply -> HTTP.failure(reply)
    end
  end

  @doc "Says that a fetched job was not started, or a worker would count an attempt when it returns."
  def not_started(%{"id" => id} = job) do
    if job["enqueued_at"] == job["created_at"] and job["errors"] in [nil, []] do
      note = %{
        request([], %{"started" => false}, nil)
        | "id" => Wire.derived_id([id, "run", 0, 0])
      }

      # A job may come back after any time, and servers never delete a cancelled note.
      with {:ok, _stored} <- Server.post("/v1/jobs", note), do: cancel(note["id"])
    end
  end

  def cancel(id), do: HTTP.request(:delete, "/v1/jobs/" <> id)

  defp options(nil), do: %{"queue" => "oban2ojs-notes"}

  defp options(seconds) do
    until = Wire.time(DateTime.add(DateTime.utc_now(), seconds))

    %{"delay_until" => until, "queue" => "oban2ojs-marks"}
  end
end
