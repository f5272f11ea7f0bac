defmodule MyApp.OJS.Link do
  @moduledoc """
  Keeps in touch with the server, for one Oban instance on one node that runs queues.

  It publishes the routes for the OJS workers to follow, collects the jobs that they hand back,
  and notices outages. OJS has no place for settings, so the routes are the args of a cron entry
  that fires each 29 February into a queue that nobody serves.
  """

  use GenServer

  require Logger

  alias MyApp.OJS.{HTTP, Policies, Returns, Routes, Wire}

  @tick 1_000
  # Unchanged routes are sent again, in case the server lost them or an old node replaced them.
  @republish 15
  # After an outage the server offers again the jobs that it never saw acknowledged. Their worker
  # knows that it ran them, so for this many seconds its queues are left to it.
  @settle 60

  @doc "Called as a queue starts. The link joins Oban's own supervisor."
  def watch(conf, queue) do
    wanted? = Routes.url() || Routes.problems() != []

    if wanted? && Map.get(conf, :testing, :disabled) == :disabled do
      # In a task, because that supervisor may be waiting for this very queue.
      Task.start(fn ->
        Supervisor.start_child(Oban.whereis(conf.name), {__MODULE__, conf})
        GenServer.cast(name(conf), {:watch, queue})
      end)
    end
  end

  def down?(conf), do: :persistent_term.get({__MODULE__, conf.name}, false)

  @doc "What the workers are told."
  def routes do
    types = Map.new(Policies.workers(), &{&1.worker, &1.type})
    ojs = Enum.filter(Routes.named(:ojs), &(Routes.for_worker(&1) == :ojs))
    oban = Map.keys(types) -- ojs

    cron =
      for {worker, owner, minute} <- Routes.handovers(), into: %{} do
        {types[worker], %{"from" => minute * 60, "owner" => to_string(owner)}}
      end

    %{
      "cron" => cron,
      "oban" => Enum.sort(Enum.map(oban, &types[&1])),
      "ojs" => Enum.sort(Enum.map(ojs, &types[&1]))
    }
  end

  def start_link(conf), do: GenServer.start_link(__MODULE__, conf, name: name(conf))

  @impl true
  def init(conf) do
    send(self(), :tick)
    queues = for {queue, _opts} <- conf.queues, do: to_string(queue)

    {:ok,
     %{conf: conf, problems: [], published: nil, queues: MapSet.new(queues), settled_at: now()}}
  end

  @impl true
  def handle_cast({:watch, queue}, state) do
    {:noreply, %{state | queues: MapSet.put(state.queues, queue)}}
  end

  @impl true
  def handle_info(:tick, state) do
    problems = Routes.problems()
    for problem <- problems -- state.problems, do: Logger.error("OJS bridge: " <> problem)

    {state, wait} = if Routes.url(), do: visit(state), else: {state, @tick}
    Process.send_after(self(), :tick, wait)

    {:noreply, %{state | problems: problems}}
  end

  def handle_info(_late_reply, state), do: {:noreply, state}

  defp visit(state) do
    with {:ok, state} <- publish(state),
         {:ok, taken} <- Returns.collect(state.conf, state.queues, now() >= state.settled_at) do
      if down?(state.conf), do: Logger.info("OJS bridge: the server is back")
      :persistent_term.put({__MODULE__, state.conf.name}, false)

      {state, if(taken > 0, do: 0, else: @tick)}
    else
      {:error, why} ->
        if not down?(state.conf), do: Logger.warning("OJS bridge: jobs wait for OJS: #{why}")
        :persistent_term.put({__MODULE__, state.conf.name}, true)

        {%{state | published: nil, settled_at: now() + @settle}, @tick}
    end
  catch
    # A crash would count towards the restart limit of the application's Oban supervisor.
    kind, reason ->
      Logger.error("OJS bridge: " <> Exception.format_banner(kind, reason, __STACKTRACE__))
      {state, @tick}
  end

  defp publish(state) do
    {routes, _period} = current = {routes(), div(now(), @republish)}

    if current == state.published do
      {:ok, state}
    else
      case HTTP.request(:post, "/v1/cron", cron_entry(routes)) do
        {:ok, status, _entry} when status in [200, 201] -> {:ok, %{state | published: current}}
        reply -> HTTP.failure(reply)
      end
    end
  end

  # The schema spells an entry one way, and the servers another.
  defp cron_entry(routes) do
    name = Wire.own_name("routes")
    job = %{"args" => [routes], "options" => %{"queue" => name}, "type" => "oban2ojs.routes"}
    leap_day = "0 0 29 2 *"

    Map.merge(job, %{
      "cron" => leap_day,
      "expression" => leap_day,
      "job_template" => job,
      "name" => name
    })
  end

  defp now, do: System.monotonic_time(:second)

  defp name(conf), do: Oban.Registry.via(conf.name, __MODULE__)
end
