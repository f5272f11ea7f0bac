defmodule MyApp.OJS.Engine do
  @moduledoc """
  Wraps an Oban engine, so that routes apply.

  Jobs are routed when they are fetched, not when they are inserted. Transactions, ids and
  conflicts are thus Oban's own, and rows from `Repo.insert` or plain SQL are routed like any other.
  """

  alias MyApp.OJS.{Cancel, Copy, Link, Policies}
  alias MyApp.OJS.{Recheck, Relay, Routes, Rows, Unique}

  @cron_plugins [Oban.Cron, Oban.Plugins.Cron, Oban.Pro.Cron, Oban.Pro.Plugins.DynamicCron]

  @other_names %{
    Oban.Engine => [Oban.Queue.Engine],
    Oban.Engines.Basic => [Oban.Queue.BasicEngine],
    Oban.Pro.Engines.Smart => [Oban.Pro.Engine, Oban.Pro.Queue.SmartEngine]
  }

  @outcomes %{
    cancel_job: "cancelled",
    complete_job: "completed",
    discard_job: "discarded",
    error_job: "failed",
    snooze_job: "snoozed"
  }

  # The callbacks, and the names of Oban's modules, differ from one version to the next.
  defmacro __using__(wraps: engine) do
    inner = compiled(Macro.expand(engine, __CALLER__))
    behaviour = compiled(Oban.Engine)

    callbacks =
      for {name, arity} <- behaviour.behaviour_info(:callbacks),
          function_exported?(inner, name, arity) do
        [conf | args] = Macro.generate_arguments(arity, __MODULE__)

        quote do
          def unquote(name)(unquote(conf), unquote_splicing(args)) do
            unquote(__MODULE__).call(unquote(name), unquote(inner), unquote(conf), unquote(args))
          end
        end
      end

    [quote(do: @behaviour(unquote(behaviour))) | callbacks]
  end

  defp compiled(module) do
    [module | Map.get(@other_names, module, [])]
    |> Enum.find(module, &match?({:module, _}, Code.ensure_compiled(&1)))
    |> Code.ensure_compiled!()
  end

  @doc false
  def call(:init, inner, conf, [opts]) do
    # Oban also calls this to check options.
    if opts[:queue] && !opts[:validate], do: Link.watch(conf, to_string(opts[:queue]))

    forward(:init, inner, conf, [opts])
  end

  def call(:fetch_jobs, inner, conf, args) do
    with {:ok, {meta, jobs}} <- forward(:fetch_jobs, inner, conf, args) do
      {:ok, {meta, Enum.map(jobs, &Relay.divert(&1, conf))}}
    end
  end

  def call(:insert_job, inner, conf, [%{changes: _} = changeset | args]) do
    if handed_over_tick?(conf, changeset) do
      Ecto.Changeset.apply_action(changeset, :insert)
    else
      result = forward(:insert_job, inner, conf, [note_unique(changeset, conf) | args])

      with {:ok, %{conflict?: true, state: "completed", meta: %{"ojs_state" => "sent"}} = holder} <-
             result,
           do: Recheck.add(conf, holder, changeset)

      result
    end
  end

  def call(:insert_all_jobs, inner, conf, [changesets | args]) when is_list(changesets) do
    changesets =
      if Policies.bulk_unique?(),
        do: Enum.map(changesets, &note_unique(&1, conf)),
        else: changesets

    forward(:insert_all_jobs, inner, conf, [changesets | args])
  end

  def call(:cancel_all_jobs, inner, conf, [queryable]) do
    if Routes.enabled?(conf), do: Cancel.add(conf, queryable)

    forward(:cancel_all_jobs, inner, conf, [queryable])
  end

  # The form that `Oban.cancel_job` has in older versions.
  def call(:cancel_job, inner, conf, [%{worker: nil} = job]) do
    if Routes.enabled?(conf), do: Cancel.add(conf, Rows.query(job))

    forward(:cancel_job, inner, conf, [job])
  end

  def call(:snooze_job, inner, conf, [job, seconds]) do
    if Relay.diverted?(job) do
      # A job that was being moved must not run before its time.
      seconds = max(seconds, DateTime.diff(job.scheduled_at, DateTime.utc_now()) + 1)
      result = forward(:snooze_job, inner, conf, [job, seconds])
      Rows.undo_snooze(conf, job)
      result
    else
      end_attempt(:snooze_job, inner, conf, [job, seconds])
    end
  end

  def call(name, inner, conf, args) when is_map_key(@outcomes, name) do
    end_attempt(name, inner, conf, args)
  end

  def call(name, inner, conf, args), do: forward(name, inner, conf, args)

  defp forward(name, inner, conf, args), do: apply(inner, name, [%{conf | engine: inner} | args])

  defp end_attempt(name, inner, conf, [job | _] = args) do
    result = forward(name, inner, conf, args)
    Copy.add(conf, job, @outcomes[name])
    result
  end

  defp note_unique(%{changes: %{unique: %{} = unique, worker: worker}} = changeset, conf) do
    if Routes.enabled?(conf) and Routes.for_worker(worker) == :ojs do
      meta = Map.put(changeset.changes[:meta] || %{}, "ojs_unique", Unique.rule(unique))
      Ecto.Changeset.put_change(changeset, :meta, meta)
    else
      changeset
    end
  end

  defp note_unique(changeset, _conf), do: changeset

  # Older versions of Oban do not mark a cron job, so it is known by the process that inserts it.
  defp handed_over_tick?(conf, changeset) do
    case Process.get(:"$initial_call") do
      {module, :init, 1} when module in @cron_plugins ->
        Routes.enabled?(conf) and
          Routes.cron_owner(changeset.changes[:worker], DateTime.utc_now()) == :ojs

      _ ->
        false
    end
  end
end
