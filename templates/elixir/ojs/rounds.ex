defmodule MyApp.OJS.Rounds do
  @moduledoc """
  Does one of the bridge's duties again and again, for one Oban instance on one node.

  A duty is a module whose `round(conf, state)` gives `{state, milliseconds to wait}`. Its first
  state is nil. Each has its own process, so that a long round holds up no other.
  """

  use GenServer

  require Logger

  alias MyApp.OJS.{Link, Moved, Returns, Routes}
  alias MyApp.OJS.{Stranded, Ticks}

  @duties [Link, Moved, Returns, Stranded, Ticks]
  @idle 1_000

  @doc "Adds the duties to Oban's own supervisor, unless they are there."
  def start(conf) do
    wanted? = Routes.url() || Routes.problems() != []

    if wanted? && Map.get(conf, :testing, :disabled) == :disabled && !whereis(conf, Link) do
      # In a task, because that supervisor may be waiting for the caller.
      Task.start(fn ->
        for duty <- @duties do
          child = Supervisor.child_spec({__MODULE__, {conf, duty}}, id: duty)
          Supervisor.start_child(Oban.whereis(conf.name), child)
        end
      end)
    end
  end

  def start_link({conf, duty}) do
    GenServer.start_link(__MODULE__, {conf, duty}, name: Oban.Registry.via(conf.name, duty))
  end

  def whereis(conf, duty), do: GenServer.whereis(Oban.Registry.via(conf.name, duty))

  @impl true
  def init({conf, duty}) do
    send(self(), :round)
    {:ok, {conf, duty, nil}}
  end

  @impl true
  def handle_info(:round, {conf, duty, state}) do
    {state, wait} =
      if Routes.url() || duty == Link, do: run(duty, conf, state), else: {nil, @idle}

    Process.send_after(self(), :round, wait)

    {:noreply, {conf, duty, state}}
  end

  def handle_info({:report, text}, {conf, Link, state}) do
    {:noreply, {conf, Link, Link.log(state, text)}}
  end

  def handle_info(_late_reply, state), do: {:noreply, state}

  defp run(duty, conf, state) do
    duty.round(conf, state)
  catch
    # A crash would count towards the restart limit of the application's Oban supervisor.
    kind, reason ->
      Logger.error("OJS bridge: " <> Exception.format_banner(kind, reason, __STACKTRACE__))
      {state, @idle}
  end
end
