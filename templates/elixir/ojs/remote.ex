defmodule MyApp.OJS.Remote do
  @moduledoc """
  What this node last learnt from the server, and whether that lets a job go there.

    * `:backend` - `"redis"`, `"postgres"` or whatever else the manifest says.
    * `:refusal` - why the server cannot be trusted with jobs, or nil.
    * `:routes` - what the bridge has published.
    * `:served` - the job types and queues that the workers have published, or nil.
    * `:schedules` - the triggers that this application's cron entries make.
  """

  alias MyApp.OJS.{Policies, Queues, Routes}
  alias MyApp.OJS.{Server, Wire}

  @needs ~w(cron_jobs delayed_jobs unique_jobs)
  @convert_both "convert the bridge and the project again, and deploy both"

  @doc "The facts as last stored, or nil. It makes no request."
  def known, do: :persistent_term.get({__MODULE__, Routes.url()}, nil)

  @doc "The facts, from the server if there are none yet."
  def get do
    if facts = known(), do: {:ok, facts}, else: with({:ok, new} <- read(), do: {:ok, store(new)})
  end

  def read do
    with {:ok, manifest} <- Server.manifest(),
         refusal = refusal(manifest),
         {:ok, crons} <- if(refusal, do: {:ok, %{}}, else: Server.crons()) do
      {:ok,
       %{
         backend: manifest["implementation"]["backend"],
         refusal: refusal,
         routes: published(crons, "routes"),
         schedules: Enum.filter(Map.values(crons), &(Wire.tick(&1)["app"] == Policies.project())),
         served: published(crons, "served")
       }}
    end
  end

  def store(facts) do
    :persistent_term.put({__MODULE__, Routes.url()}, facts)
    facts
  end

  @doc "Whether a job of this worker in this OJS queue is to run on OJS."
  def wanted?(worker, queue) do
    Routes.for_worker(worker) == :ojs and objection(worker, queue) == nil
  end

  @doc "Why a job of a routed worker must stay on Oban all the same, or nil."
  def objection(worker, queue) do
    facts = known()
    served = facts[:served]

    facts[:refusal] || stale(Policies.for_worker(worker), served) ||
      if served && queue && queue not in served["queues"] do
        "no OJS worker serves the queue #{queue}"
      end
  end

  defp stale(%{type: type} = policy, served) do
    here = Queues.declared(policy)
    there = if served, do: served["types"][type], else: policy.queue

    cond do
      served && not is_map_key(served["types"], type) ->
        "the OJS workers do not know #{type}; #{@convert_both}"

      here && there && here != there ->
        "its queue is #{here} in the application and #{there} in OJS; #{@convert_both}"

      true ->
        nil
    end
  end

  defp refusal(manifest) do
    server = manifest["implementation"]
    lacking = Enum.find(@needs, &lacks?(manifest["capabilities"], &1))

    cond do
      server["name"] == "ojs-backend-lite" or server["backend"] == "memory" ->
        "the lite server runs cancelled jobs and repeats discarded ones"

      lacking ->
        "the server has no #{lacking}"

      true ->
        nil
    end
  end

  defp lacks?(capabilities, name), do: is_map(capabilities) and capabilities[name] == false

  defp published(crons, kind), do: List.first(crons[Wire.own_name(kind)]["args"] || [])
end
