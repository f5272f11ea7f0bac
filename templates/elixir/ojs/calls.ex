defmodule MyApp.OJS.Calls do
  @moduledoc """
  Answers the calls that handlers on OJS make of this application, until their ports are written.

  Nothing listens unless the first two of these variables are set.

    * `OJS_CALLS_ADDRESS` - `host:port`. Any host but a loopback one needs TLS.
    * `OJS_CALLS_TOKEN` - a secret of at least 32 bytes. Guard it as you would a remote shell.
    * `OJS_CALLS_CERT`, `OJS_CALLS_KEY` - the PEM files for TLS.

  The bridge's `:calls` setting can change these limits.

    * `:max_attempts` - how many jobs may be connected at once. The default is 512.
    * `:max_bytes` - the size of one message. The default is 128 MiB.
    * `:max_idle_ms` - how long a worker may be silent. The default is a minute.
  """

  require Logger

  alias MyApp.OJS.Calls.{Listener, Socket}
  alias MyApp.OJS.{Routes, Rows}

  @limits [max_attempts: 512, max_bytes: 128 * 1024 * 1024, max_idle_ms: 60_000]
  @look_again 20
  @try_again 1_000

  def limit(name), do: Routes.setting(:calls)[name] || Keyword.fetch!(@limits, name)

  @doc "Keeps a listener under Oban's supervisor, from when Oban starts."
  def watch do
    wanted? = System.get_env("OJS_CALLS_ADDRESS", "") <> System.get_env("OJS_CALLS_TOKEN", "")

    if wanted? != "" and Process.whereis(__MODULE__) == nil do
      spawn(__MODULE__, :watch_alone, [])
    end

    :ok
  end

  @doc false
  def watch_alone do
    if attempt(fn -> Process.register(self(), __MODULE__) end), do: keep_listening(nil)
  end

  defp keep_listening(logged) do
    case attempt(&start_listener/0) do
      {:ok, listener} ->
        monitor = Process.monitor(listener)
        receive do: ({:DOWN, ^monitor, _, _, _} -> keep_listening(nil))

      {:error, why} ->
        if why != logged, do: Logger.error("OJS bridge: calls are not answered: #{why}")
        Process.sleep(@try_again)
        keep_listening(why)

      nil ->
        Process.sleep(if Process.whereis(Oban.Registry), do: @look_again, else: 5 * @look_again)
        keep_listening(logged)
    end
  end

  defp start_listener do
    with [conf | _] <- Rows.configs(),
         {:ok, endpoint} <- Socket.endpoint() do
      grace = Map.get(conf, :shutdown_grace_period, 15_000)

      case Supervisor.start_child(Oban.whereis(conf.name), {Listener, {endpoint, grace}}) do
        {:error, {:already_started, listener}} -> {:ok, listener}
        {:error, {{:shutdown, why}, _child}} -> {:error, why}
        {:error, _other} -> {:error, "the listener did not start"}
        {:ok, listener} -> {:ok, listener}
      end
    else
      [] -> nil
      {:error, why} -> {:error, why}
    end
  end

  # Oban may not have started yet, or may be stopping.
  defp attempt(fun) do
    fun.()
  catch
    _kind, _reason -> nil
  end
end
