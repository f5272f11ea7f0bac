defmodule MyApp.OJS.Server do
  @moduledoc "What the bridge asks of an OJS server. A request that fails gives `{:error, why}`."

  alias MyApp.OJS.{HTTP, Notes, Unique, Wire}

  # The PostgreSQL server answers 404 for any database error, so a 404 counts only if the server
  # then finds a note that is always there, and only after this many.
  @doubts 8

  @doc "The job with this id, or `:missing` if the server surely has none."
  def job(id) do
    with {:ok, job} <- read(id, @doubts), do: with_meta(job)
  end

  @doc "Whether the server shows the job. Only `true` can be relied on."
  def shows?(id), do: match?({:ok, 200, %{"job" => _}}, HTTP.request(:get, "/v1/jobs/" <> id))

  @doc "The job with this id or, if it was snoozed, the copy that took its place."
  def current(id) do
    with :missing <- job(id),
         :missing <- tombstone(id, "completed"),
         :missing <- tombstone(id, "discarded") do
      :missing
    else
      {:ok, job} -> follow(job)
      {:error, why} -> {:error, why}
    end
  end

  def follow(%{"result" => %{"oban2ojs" => %{"moved_to" => id}}}), do: current(id)
  def follow(job), do: {:ok, job}

  @doc "Puts back a job's meta, if that was too large for the server and went into a note."
  def with_meta(%{"meta" => %{"oban2ojs" => %{"meta_in" => id}}} = job) do
    case read(id, @doubts) do
      {:ok, %{"args" => [meta | _]}} -> {:ok, %{job | "meta" => meta}}
      :missing -> {:error, "the meta of job #{job["id"]} is gone from the server"}
      {:error, why} -> {:error, why}
    end
  end

  def with_meta(job), do: {:ok, job}

  @doc "Cancels a job that was just read, unless it has ended. Gives it as it is afterwards."
  def cancel(%{"id" => id} = job) do
    if Unique.finished?(job["state"]) do
      {:ok, job}
    else
      case HTTP.request(:delete, "/v1/jobs/" <> id) do
        {:ok, 200, %{"job" => cancelled}} -> {:ok, Map.merge(job, cancelled)}
        reply -> HTTP.failure(reply)
      end
    end
  end

  def fetch(conf, queues, count, lease_seconds) do
    request = %{
      "count" => count,
      "queues" => queues,
      "visibility_timeout_ms" => lease_seconds * 1000,
      "worker_id" => worker_id(conf)
    }

    with {:ok, reply} <- post("/v1/workers/fetch", request), do: {:ok, reply["jobs"] || []}
  end

  def extend_lease(conf, id, seconds) do
    post("/v1/workers/heartbeat", %{
      "active_jobs" => [id],
      "visibility_timeout_ms" => seconds * 1000,
      "worker_id" => worker_id(conf)
    })
  end

  @doc "Completes a fetched job, with a result which says that Oban has dealt with it."
  def acknowledge(id) do
    post("/v1/workers/ack", %{"job_id" => id, "result" => %{"oban2ojs" => %{"returned" => true}}})
  end

  def requeue(id) do
    error = %{
      "code" => "unsupported",
      "message" => "left for an OJS worker",
      "retryable" => true
    }

    post("/v1/workers/nack", %{"error" => error, "job_id" => id, "requeue" => true})
  end

  @doc "The names of the server's queues, or nil if it does not list them."
  def queues do
    case list("/v1/queues", ["queues"]) do
      {:ok, queues} -> Enum.map(queues, & &1["name"])
      {:error, _why} -> nil
    end
  end

  @doc "`{jobs that are ready, a count that moves as jobs end}`, or nil if the server cannot say."
  def progress(queue) do
    case HTTP.request(:get, "/v1/queues/#{queue}/stats") do
      {:ok, 200, %{"stats" => stats}} -> {stats["available"], stats["completed_last_hour"]}
      {:ok, 200, %{"queue" => %{} = stats}} -> {stats["available"], stats["completed"]}
      _other -> nil
    end
  end

  @doc "The job that each cron entry makes, by the entry's name."
  def crons do
    with {:ok, entries} <- list("/v1/cron", ["crons", "cron_jobs"]) do
      {:ok, Map.new(entries, &{&1["name"], template(&1["job_template"] || &1)})}
    end
  end

  def register_cron(entry) do
    # By the specification, a name that is taken must be deleted first.
    with {:ok, 409, _taken} <- HTTP.request(:post, "/v1/cron", entry) do
      HTTP.request(:delete, "/v1/cron/" <> entry["name"])
      post("/v1/cron", entry)
    else
      reply -> accepted(reply)
    end
  end

  def health, do: accepted(HTTP.request(:get, "/v1/health"))

  def manifest, do: accepted(HTTP.request(:get, "/manifest"))

  def post(path, body), do: accepted(HTTP.request(:post, path, body))

  defp read(_id, 0), do: :missing

  defp read(id, doubts) do
    case HTTP.request(:get, "/v1/jobs/" <> id) do
      {:ok, 200, %{"job" => job}} ->
        {:ok, job}

      # A proxy may answer 404 too, but not with an OJS error.
      {:ok, 404, %{"error" => %{"code" => _code}}} ->
        if finds_witness?(),
          do: read(id, doubts - 1),
          else: {:error, "HTTP 404, even for a job that is there"}

      reply ->
        HTTP.failure(reply)
    end
  end

  defp finds_witness? do
    id = Wire.derived_id(["witness"])

    with false <- shows?(id) do
      post("/v1/jobs", %{Notes.request([], %{"witness" => true}, Unique.century()) | "id" => id})
      shows?(id)
    end
  end

  # What a worker stored of a job that the PostgreSQL server has since deleted.
  defp tombstone(id, state) do
    with {:ok, %{"args" => [job]}} <- read(Wire.derived_id([id, "ended", state]), @doubts) do
      with_meta(job)
    end
  end

  defp list(path, keys, position \\ [], earlier \\ []) do
    query = URI.encode_query([limit: 200] ++ position)

    with {:ok, reply} <- accepted(HTTP.request(:get, path <> "?" <> query)) do
      page = Enum.find_value(keys, [], &reply[&1])
      {items, cursor} = {earlier ++ page, reply["pagination"]["next_cursor"]}

      cond do
        page == [] or reply["pagination"]["has_more"] != true -> {:ok, items}
        cursor -> list(path, keys, [cursor: cursor], items)
        true -> list(path, keys, [offset: length(items)], items)
      end
    end
  end

  defp template(job), do: Map.take(job, ~w(args options type))

  defp worker_id(conf), do: "oban2ojs-" <> conf.node

  defp accepted({:ok, status, json}) when status in [200, 201], do: {:ok, json}
  defp accepted(reply), do: HTTP.failure(reply)
end
