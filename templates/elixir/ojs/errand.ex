defmodule MyApp.OJS.Errand do
  @moduledoc """
  Makes a module one of the bridge's own Oban workers.

  Its `run/1` gives what `perform/1` would, except that any failure is waited out. An outage of
  any length therefore spends no attempt and loses no job.
  """

  require Logger

  alias MyApp.OJS.Link

  @callback run(job :: map()) :: :ok | {:snooze, pos_integer()} | {:error, String.t()}

  # Longer than a request that timed out can go on inside the server.
  @after_failure 30

  defmacro __using__(_opts) do
    quote do
      @behaviour unquote(__MODULE__)

      def perform(job), do: unquote(__MODULE__).perform(__MODULE__, job)
      def backoff(_job), do: unquote(@after_failure)
      def timeout(_job), do: :infinity
    end
  end

  def perform(module, job) do
    # While the server is down only the link tries it, so that no queue fills with timeouts.
    case if(Link.down?(job.conf), do: :down, else: attempt(module, job)) do
      :down ->
        age = DateTime.diff(DateTime.utc_now(), job.inserted_at)
        {:snooze, age |> div(4) |> max(2) |> min(@after_failure)}

      {:error, why} ->
        Logger.warning("OJS bridge: job #{job.id} will be tried again: #{why}")
        {:snooze, @after_failure}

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
