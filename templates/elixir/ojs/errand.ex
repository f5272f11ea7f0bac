defmodule MyApp.OJS.Errand do
  @moduledoc """
  Makes a module one of the bridge's own Oban workers.

  Its `run/1` gives what `perform/1` would, except that any failure is waited out. An outage of
  any length therefore spends no attempt and loses no job.
  """

  require Logger

  alias MyApp.OJS.{Cancel, Copy, Link, Moved}
  alias MyApp.OJS.{Recheck, Relay, Returns, Server}

  @callback run(job :: map()) :: :ok | {:snooze, pos_integer()} | {:error, String.t()}

  @timeout 45_000
  @longest_wait 30

  defmacro __using__(opts) do
    wait = Keyword.get(opts, :after_failure, @longest_wait)

    quote do
      @behaviour unquote(__MODULE__)

      def perform(job), do: unquote(__MODULE__).perform(__MODULE__, job, unquote(wait))
      def backoff(_job), do: unquote(wait)
      def timeout(_job), do: unquote(@timeout)
    end
  end

  def longest_wait, do: @longest_wait

  @doc "The workers of the bridge's own rows."
  def workers, do: Enum.map([Cancel, Copy, Moved, Recheck, Relay, Returns], &inspect/1)

  def perform(module, job, after_failure) do
    # While the server is down only the link tries it, so that no queue fills with timeouts.
    case if(Link.down?(job.conf), do: :down, else: attempt(module, job)) do
      :down ->
        age = DateTime.diff(DateTime.utc_now(), job.inserted_at)
        {:snooze, age |> div(4) |> max(2) |> min(after_failure)}

      {:error, why} ->
        Logger.warning("OJS bridge: job #{job.id} will be tried again: #{why}")
        # At once, or every row of the next second would be in doubt until the server is back.
        with false <- Link.down?(job.conf), {:error, why} <- Server.health() do
          Link.lost(job.conf, why)
        end

        {:snooze, after_failure}

      result ->
        result
    end
  end

  defp attempt(module, job) do
    module.run(job)
  catch
    kind, reason -> {:error, Exception.format_banner(kind, reason, __STACKTRACE__)}
  end
end
