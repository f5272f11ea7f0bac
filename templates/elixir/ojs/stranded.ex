defmodule MyApp.OJS.Stranded do
  @moduledoc """
  Fetches the jobs that belong on Oban from OJS queues that nobody is working through.

  A running worker hands such jobs back itself, so a queue is read only while it has jobs ready and
  none has ended since the last look. All of it is fetched, because no server fetches by type, and
  the jobs that are to stay are put back as they were.
  """

  alias MyApp.OJS.{Instance, Link, Notes, Policies}
  alias MyApp.OJS.{Queues, Remote, Returns, Routes}
  alias MyApp.OJS.{Server, Unique, Wire}

  @look 3_000
  # After an outage, a worker's reports and fetches take a while to resume.
  @after_outage 15_000
  @batch 50
  # The rest of the lease is for putting jobs back.
  @lease 300
  @fetch_for 100
  # Seconds before a queue is read again though nothing in it seems to have changed.
  @again 60

  @doc "The state holds, for each queue, its last look and its last reading."
  def round(conf, state) do
    if Link.down?(conf) or Remote.known() == nil do
      {nil, if(Remote.known(), do: @after_outage, else: 1_000)}
    else
      {Map.new(suspects(conf), fn {name, _} = one -> {name, look(conf, one, state[name])} end),
       @look}
    end
  end

  # Gives `{name on the server, the queue that its jobs are of}`.
  defp suspects(conf) do
    %{routes: routes, served: served} = Remote.known()
    running = Map.keys(Queues.running(conf))
    listed = Server.queues()
    converted = Enum.map(Policies.queues(), &Instance.queue(conf, &1))

    known =
      Enum.uniq(running ++ converted ++ (routes["history"]["queues"] || []) ++ queues(served))

    own =
      cond do
        rolled_back() != [] -> known
        served && routes["ojs"] != [] -> known -- served["queues"]
        true -> []
      end

    returns =
      for name <- listed || Enum.map(known, &Returns.name/1),
          queue = String.replace_prefix(name, Wire.own_name("returns") <> ".", ""),
          queue != name and name not in Enum.map(running, &Returns.name/1),
          do: {name, queue}

    for {name, queue} <- Enum.map(own, &{&1, &1}) ++ returns,
        listed == nil or name in listed,
        not Instance.anothers?(conf, queue),
        do: {name, queue}
  end

  defp queues(served), do: served["queues"] || []

  defp rolled_back do
    ever = Remote.known().routes["history"]["types"] || []
    handed_over = Map.keys(Remote.known().routes["cron"] || %{})
    named = Routes.named(:oban)

    for %{type: type, worker: worker} <- Policies.workers(),
        type in ever or type in handed_over or worker in named,
        not Remote.wanted?(worker, nil),
        do: type
  end

  defp look(conf, {name, queue}, last) do
    progress = Server.progress(name)
    last = last || %{looks: 0, progress: progress, read: nil}
    # The nodes that run a queue go first, so that its jobs come back to it.
    patience = if is_map_key(Queues.running(conf), queue), do: 2, else: 4
    looks = if stalled?(progress, last.progress), do: last.looks + 1, else: 0

    if looks >= patience and worth_reading?(progress, last.read) do
      started = now()
      read(conf, name, queue)
      progress = Server.progress(name)
      # A long queue of other workers' jobs must not keep the server busy.
      rest = now() + 10 * (now() - started)
      %{looks: 0, progress: progress, read: {{progress, rolled_back()}, rest}}
    else
      %{last | looks: looks, progress: progress}
    end
  end

  defp stalled?({0, _ended}, _before), do: false
  defp stalled?({_ready, ended}, before), do: match?({_ready, ^ended}, before)
  defp stalled?(nil, _before), do: true

  defp worth_reading?(_progress, nil), do: true

  defp worth_reading?(progress, {seen, rest}) do
    now() >= if(seen == {progress, rolled_back()}, do: rest + @again, else: rest)
  end

  defp read(conf, name, queue) do
    deadline = now() + @fetch_for

    Stream.repeatedly(fn -> now() < deadline and Server.fetch(conf, [name], @batch, @lease) end)
    |> Stream.take_while(&match?({:ok, [_ | _]}, &1))
    |> Stream.flat_map(fn {:ok, jobs} -> jobs end)
    |> Enum.flat_map(&take(conf, &1, queue))
    |> Enum.each(fn put_back -> put_back.() end)
  end

  # Gives the functions that put back what was not taken.
  defp take(conf, %{"type" => "oban2ojs.reminder", "args" => [held]} = reminder, queue) do
    policy = Policies.for_type(held["type"])

    if policy && !Remote.wanted?(policy.worker, queue) &&
         Enum.all?(Enum.map(held["jobs"], &take_held(conf, &1, queue))) do
      Server.acknowledge(reminder["id"])
      []
    else
      [leave(conf, reminder)]
    end
  end

  defp take(conf, job, queue) do
    if Returns.take(conf, job, queue) == :taken, do: [], else: [leave(conf, job)]
  end

  # An entry is void unless its job is still held by the same fetch.
  defp take_held(conf, {id, started_at}, queue) do
    case Server.job(id) do
      {:ok, %{"state" => "active", "started_at" => ^started_at} = job} ->
        Returns.take(conf, job, queue) == :taken

      reply ->
        not match?({:error, _why}, reply)
    end
  end

  defp leave(conf, %{"id" => id, "type" => type} = job) do
    cond do
      Remote.known().backend in ["redis", "postgres"] ->
        if type != "oban2ojs.return", do: Notes.not_started(job)
        fn -> Server.requeue(id) end

      # Elsewhere a job that is put back spends an attempt, so it is held as a worker holds one.
      type == "oban2ojs.reminder" ->
        fn -> with {:ok, _new} <- remind(job, job["args"]), do: Server.acknowledge(id) end

      Policies.for_type(type) ->
        fn ->
          with {:ok, _new} <-
                 remind(job, [%{"jobs" => %{id => job["started_at"]}, "type" => type}]),
               do: Server.extend_lease(conf, id, Unique.century())
        end

      true ->
        fn -> Server.requeue(id) end
    end
  end

  defp remind(%{"queue" => queue}, args) do
    reminder = %{"args" => args, "options" => %{"queue" => queue}, "type" => "oban2ojs.reminder"}

    Server.post("/v1/jobs", reminder)
  end

  defp now, do: System.monotonic_time(:second)
end
