defmodule MyApp.OJS.Handover do
  @moduledoc """
  Who fires each worker's schedules, as the OJS workers are told.

  A schedule that OJS has stays there until a node can fire it from its own crontab. A deleted
  line of configuration thus cannot stop a schedule whose crontab entry is gone too.
  """

  alias MyApp.OJS.{Policies, Remote, Routes}

  @static [Oban.Cron, Oban.Plugins.Cron]
  @dynamic [Oban.Pro.Cron, Oban.Pro.Plugins.DynamicCron]

  @doc "The handovers to publish, by job type, given those published before."
  def published(conf, before) do
    lines =
      Map.new(Routes.handovers(), fn {worker, owner, from} -> {worker, {owner, from * 60}} end)

    for %{type: type, worker: worker} <- Policies.workers(),
        handover = next(before[type], lines[worker], fn -> in_crontab?(conf, worker) end),
        into: %{},
        do: {type, handover}
  end

  @doc "Whether the tick of this minute, in Unix seconds, is OJS's to fire."
  def ojs_owns?(type, minute) do
    case Remote.known()[:routes]["cron"][type] do
      %{"owner" => "ojs", "from" => from} -> minute >= from
      %{"from" => from} = back -> minute < from and minute >= (back["since"] || 0)
      nil -> false
    end
  end

  @doc "Whether the calling process is the plugin that inserts Oban's ticks."
  def cron_process? do
    match?({module, :init, 1} when module in @static or module in @dynamic, initial_call())
  end

  @doc "Whether a tick that Oban is inserting now is to be dropped."
  def drops?(%{worker: worker} = changes) do
    # No OJS worker may start to run it.
    reboot? = changes[:meta][:cron_expr] == "@reboot" and Routes.for_worker(worker) != :ojs

    Routes.cron_owner(worker, DateTime.utc_now()) == :ojs and not reboot? and
      Remote.known()[:refusal] == nil
  end

  defp next(_before, {:ojs, from}, _in_crontab?), do: %{"from" => from, "owner" => "ojs"}

  defp next(%{"owner" => "ojs", "from" => since} = before, line, in_crontab?) do
    # Without a line, Oban fires again from the next minute on.
    {:oban, from} = line || {:oban, (div(System.os_time(:second), 60) + 1) * 60}

    if in_crontab?.(), do: %{"from" => from, "owner" => "oban", "since" => since}, else: before
  end

  defp next(before, {:oban, from}, _in_crontab?) do
    Map.merge(before || %{}, %{"from" => from, "owner" => "oban"})
  end

  defp next(before, nil, _in_crontab?), do: before

  defp in_crontab?(conf, worker) do
    Enum.any?(conf.plugins || [], fn
      {plugin, opts} when plugin in @static ->
        Enum.any?(opts[:crontab] || [], &(Routes.name(elem(&1, 1)) == worker))

      {plugin, _opts} ->
        plugin in @dynamic

      plugin ->
        plugin in @dynamic
    end)
  end

  defp initial_call, do: Process.get(:"$initial_call")
end
