defmodule MyApp.OJS.Link do
  @moduledoc """
  Keeps in touch with the server: publishes the routes, reads what the workers have published,
  and notices outages.

  OJS has no place for settings, so the routes are the args of a cron entry that fires each
  29 February into a queue that nobody serves.
  """

  require Logger

  alias MyApp.OJS.{Handover, Loan, Policies, Queues}
  alias MyApp.OJS.{Remote, Rounds, Routes, Server}
  alias MyApp.OJS.Wire

  @tick 1_000
  @free_every 10
  # Seconds before a problem is logged again.
  @remind 600

  def down?(conf), do: :persistent_term.get({__MODULE__, conf.name}, false)

  @doc "Makes jobs wait until a round has reached the server again."
  def lost(conf, why) do
    if not down?(conf), do: Logger.warning("OJS bridge: jobs wait for OJS: #{why}")
    :persistent_term.put({__MODULE__, conf.name}, true)
  end

  @doc "Logs a problem, unless it was logged lately."
  def report(conf, text) do
    if link = Rounds.whereis(conf, __MODULE__), do: send(link, {:report, text})
  end

  @doc false
  def log(nil, text), do: log(%{freed_at: nil, logged: %{}}, text)

  def log(state, text) do
    logged = Map.reject(state.logged, fn {_text, time} -> now() - time > @remind end)
    if not is_map_key(logged, text), do: Logger.error("OJS bridge: " <> text)

    %{state | logged: Map.put_new(logged, text, now())}
  end

  @doc "What the workers are told, given what they were told before."
  def routes(conf, before) do
    policies = Enum.filter(Policies.workers(), &(Routes.for_worker(&1.worker) == :ojs))
    ojs = Enum.sort(Enum.map(policies, & &1.type))
    queues = if ojs == [], do: [], else: Map.keys(Queues.running(conf))
    ever = &Enum.sort(Enum.uniq((before["history"][&1] || []) ++ &2))

    %{
      "cron" => Handover.published(conf, before["cron"] || %{}),
      # Where a rollback must look, even after the lines that said so are deleted.
      "history" => %{
        "queues" => ever.("queues", queues),
        "types" => ever.("types", ojs ++ (before["ojs"] || []))
      },
      "oban" => Enum.sort(Enum.map(Policies.workers(), & &1.type) -- ojs),
      "ojs" => ojs,
      "queues" =>
        for(one <- policies, name = Queues.declared(one), into: %{}, do: {one.type, name})
    }
  end

  def round(conf, nil), do: round(conf, %{freed_at: nil, logged: %{}})

  def round(conf, state) do
    if Routes.url(), do: visit(conf)
    state = free_loans(conf, state)

    {Enum.reduce(Routes.problems() ++ objections(), state, &log(&2, &1)), @tick}
  end

  defp visit(conf) do
    with {:ok, facts} <- Remote.read(),
         # The entry is missing while another node replaces it.
         routes = routes(conf, facts.routes || Remote.known()[:routes]),
         {:ok, _entry} <- publish(routes, facts) do
      Remote.store(%{facts | routes: routes})
      if down?(conf), do: Logger.info("OJS bridge: the server is back")
      :persistent_term.put({__MODULE__, conf.name}, false)
    else
      {:error, why} -> lost(conf, why)
    end
  end

  defp free_loans(conf, state) do
    if state.freed_at == nil or now() - state.freed_at >= @free_every do
      Loan.free_overdue(conf)
      %{state | freed_at: now()}
    else
      state
    end
  end

  defp objections do
    for worker <- Routes.named(:ojs),
        Routes.for_worker(worker) == :ojs,
        objection = Remote.objection(worker, nil),
        do: "#{worker} stays on Oban: #{objection}"
  end

  defp publish(routes, facts) when routes == facts.routes or facts.refusal != nil, do: {:ok, nil}

  # The schema spells an entry one way, and the servers another.
  defp publish(routes, _facts) do
    name = Wire.own_name("routes")
    job = %{"args" => [routes], "options" => %{"queue" => name}, "type" => "oban2ojs.routes"}
    leap_day = "0 0 29 2 *"

    job
    |> Map.merge(%{"cron" => leap_day, "expression" => leap_day})
    |> Map.merge(%{"job_template" => job, "name" => name})
    |> Server.register_cron()
  end

  defp now, do: System.monotonic_time(:second)
end
