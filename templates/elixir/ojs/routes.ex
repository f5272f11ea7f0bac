defmodule MyApp.OJS.Routes do
  @moduledoc """
  Where each worker's jobs run, and who fires its schedules.

  Workers are named as in `oban_jobs`. A setting that cannot be followed leaves its worker on
  Oban, and is one of the `problems/0`.
  """

  alias MyApp.OJS.Policies

  @otp_app :my_app
  @bridge MyApp.OJS

  @routes [:oban, :dual_write, :shadow, :ojs]
  @owners [:oban, :ojs]

  # Oban Pro acts when such a job completes, and a row completes as soon as it is sent.
  @pro_meta ~w(batch_id chain chain_id decorated encrypted relay workflow_id)

  def setting(key), do: Application.get_env(@otp_app, @bridge, [])[key]

  def url do
    url = setting(:url) || System.get_env("OJS_URL")
    if url != "", do: url
  end

  def token, do: String.trim(setting(:token) || System.get_env("OJS_TOKEN", ""))

  @doc "Whether this Oban instance talks to OJS at all."
  def enabled?(conf), do: Map.get(conf, :testing, :disabled) == :disabled and url() != nil

  def for_worker(worker) do
    route = Map.get(entries(:routes), worker, :oban)
    if route_problem(worker, route), do: :oban, else: route
  end

  def for_job(job), do: if(pro_managed?(job), do: :oban, else: for_worker(job.worker))

  def pro_managed?(job), do: Enum.any?(@pro_meta, &job.meta[&1])

  @doc "The workers that the configuration gives this route in so many words."
  def named(route), do: for({worker, ^route} <- entries(:routes), do: worker)

  @doc "`{worker, owner, minute}`: from that minute on, `owner` fires the worker's schedules."
  def handovers do
    for {worker, {owner, time} = value} <- entries(:cron), !cron_problem(worker, value) do
      {worker, owner, div(DateTime.to_unix(time), 60)}
    end
  end

  def cron_owner(worker, time) do
    # Rounded, so that a tick which is early or late by some seconds counts for its own minute.
    minute = div(DateTime.to_unix(time) + 15, 60)

    case List.keyfind(handovers(), worker, 0) do
      {_worker, owner, from} when minute >= from -> owner
      {_worker, :oban, _from} -> :ojs
      _ -> :oban
    end
  end

  def problems do
    shapes =
      for key <- [:routes, :cron], not well_formed?(key) do
        "#{inspect(key)} is ignored: expected a list of {worker, value}"
      end

    shapes ++ entry_problems()
  end

  defp entry_problems do
    for {key, check} <- [routes: &route_problem/2, cron: &cron_problem/2],
        {worker, value} <- entries(key),
        problem <- List.wrap(check.(worker, value)) do
      "#{worker} stays on Oban: #{problem}"
    end
  end

  defp route_problem(_worker, :oban), do: nil
  defp route_problem(worker, route) when route in @routes, do: worker_problem(worker)
  defp route_problem(_worker, route), do: "#{inspect(route)} is not one of #{inspect(@routes)}"

  defp cron_problem(worker, {owner, %DateTime{}}) when owner in @owners do
    # Before that, cron's inserts do not pass through the engine, so they cannot be stopped.
    if Version.match?(to_string(Application.spec(:oban, :vsn) || "2.11.0"), ">= 2.11.0"),
      do: worker_problem(worker),
      else: "handing cron over needs Oban 2.11 or later"
  end

  defp cron_problem(_worker, value) do
    "expected :cron to give {:ojs, datetime} or {:oban, datetime}, got #{inspect(value)}"
  end

  defp worker_problem(worker) do
    case Policies.for_worker(worker) do
      nil -> "no such worker was converted; run `oban2ojs convert --target elixir` again"
      %{blocked: reason} when reason != nil -> reason
      _policy -> if url() == nil, do: "OJS_URL is not set"
    end
  end

  # As elsewhere in configuration, the last entry for a worker wins.
  defp entries(key) do
    if well_formed?(key),
      do: Map.new(setting(key) || [], fn {worker, value} -> {name(worker), value} end),
      else: %{}
  end

  defp well_formed?(key) do
    given = setting(key) || []
    given = if is_map(given), do: Map.to_list(given), else: given

    is_list(given) and
      Enum.all?(given, &match?({name, _} when is_atom(name) or is_binary(name), &1))
  end

  @doc "A worker's name as `oban_jobs` has it."
  def name(worker), do: worker |> to_string() |> String.replace_prefix("Elixir.", "")
end
