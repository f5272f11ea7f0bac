defmodule MyApp.OJS.Engine do
  @moduledoc """
  Wraps an Oban engine, so that routes apply.

  Jobs are routed when they are fetched, not when they are inserted. Transactions, ids and
  conflicts are thus Oban's own, and rows from `Repo.insert` or plain SQL are routed like any other.
  """

  alias MyApp.OJS.{Cancel, Copy, Errand, Handover, Link}
  alias MyApp.OJS.{Loan, Moved, Policies, Recheck}
  alias MyApp.OJS.{Relay, Rounds, Routes, Rows}
  alias MyApp.OJS.{Calls, Unique}

  @other_names %{
    Oban.Engine => [Oban.Queue.Engine],
    Oban.Engines.Basic => [Oban.Queue.BasicEngine],
    Oban.Pro.Engines.Smart => [Oban.Pro.Engine, Oban.Pro.Queue.SmartEngine]
  }

  @bulk [:cancel_all_jobs, :delete_all_jobs, :retry_all_jobs]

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
    calls = compiled(Calls)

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

    quote do
      @behaviour unquote(behaviour)

      @doc false
      def wraps, do: unquote(inner)

      # On a node that runs no queue, Oban calls nothing here as it starts.
      @on_load :__watch__
      defp __watch__, do: unquote(calls).watch()

      unquote_splicing(callbacks)
    end
  end

  defp compiled(module) do
    [module | Map.get(@other_names, module, [])]
    |> Enum.find(module, &match?({:module, _}, Code.ensure_compiled(&1)))
    |> Code.ensure_compiled!()
  end

  @doc false
  def call(:init, inner, conf, [opts]) do
    # Oban also calls this to check options.
    if opts[:queue] && !opts[:validate] do
      Calls.watch()
      Rounds.start(conf)
    end

    forward(:init, inner, conf, [opts])
  end

  def call(:fetch_jobs, inner, conf, args) do
    fetch = fn ->
      with {:ok, {meta, jobs}} <- forward(:fetch_jobs, inner, conf, args) do
        jobs = Relay.divert(jobs, conf)
        Loan.take(conf, Enum.filter(jobs, &errand?/1))
        {:ok, {meta, jobs}}
      end
    end

    if Routes.enabled?(conf), do: Rows.transaction(conf, fetch), else: fetch.()
  end

  def call(:insert_job, inner, conf, [%{changes: _} = changeset | args]) do
    if handed_over_tick?(conf, changeset) do
      Ecto.Changeset.apply_action(changeset, :insert)
    else
      with {:ok, %{conflict?: true} = holder} <-
             forward(:insert_job, inner, conf, [note_unique(changeset, conf) | args]) do
        if holder.state == "completed" and holder.meta["ojs_state"] == "sent",
          do: Recheck.add(conf, holder, changeset)

        {:ok, Moved.unparked(holder)}
      end
    end
  end

  def call(:insert_all_jobs, inner, conf, [changesets | args]) when is_list(changesets) do
    changesets =
      if Policies.bulk_unique?(),
        do: Enum.map(changesets, &note_unique(&1, conf)),
        else: changesets

    forward(:insert_all_jobs, inner, conf, [changesets | args])
  end

  def call(name, inner, conf, [queryable]) when name in @bulk do
    if Routes.enabled?(conf) do
      # Moved rows do not show their real times.
      if inspect(queryable) =~ "scheduled_at", do: Moved.unpark_all(conf)

      bulk(name, inner, conf, Rows.without(queryable, Errand.workers()))
    else
      forward(name, inner, conf, [queryable])
    end
  end

  def call(:delete_job, inner, conf, [job]) do
    if Routes.enabled?(conf), do: Cancel.add(conf, Rows.deletable(Rows.with_ids([job.id])))

    forward(:delete_job, inner, conf, [job])
  end

  # The form that `Oban.cancel_job` has in older versions.
  def call(:cancel_job, inner, conf, [%{worker: nil} = job]) do
    if Routes.enabled?(conf), do: Cancel.add(conf, Rows.with_ids([job.id]))

    forward(:cancel_job, inner, conf, [job])
  end

  def call(name, inner, conf, [job | rest] = args) when is_map_key(@outcomes, name) do
    cond do
      # An errand that crashed or timed out is waited out like one that snoozed.
      errand?(job) and name in [:discard_job, :error_job, :snooze_job] ->
        # The link's own request may be held up for as long as the server asks for patience.
        if match?(%{reason: %{__struct__: Oban.TimeoutError}}, job.unsaved_error),
          do: Link.lost(conf, "job #{job.id} got no answer")

        snooze = &forward(:snooze_job, inner, conf, [&1, &2])
        Loan.put_back(conf, job, List.first(rest, Errand.longest_wait()), snooze)

      Relay.diverted?(job) and name == :complete_job ->
        Loan.close(conf, job, fn -> forward(name, inner, conf, args) end)

      true ->
        result = forward(name, inner, conf, args)
        Copy.add(conf, job, @outcomes[name])
        result
    end
  end

  def call(name, inner, conf, args), do: forward(name, inner, conf, args)

  defp forward(name, inner, conf, args), do: apply(inner, name, [%{conf | engine: inner} | args])

  defp errand?(job), do: job.worker in Errand.workers()

  defp bulk(:cancel_all_jobs, inner, conf, query) do
    Cancel.add(conf, query)

    with {:ok, jobs} when is_list(jobs) <- forward(:cancel_all_jobs, inner, conf, [query]) do
      # The relay may have begun to send these since.
      ids = for %{id: id, state: "executing"} <- jobs, do: id
      if ids != [], do: Cancel.add(conf, Rows.with_ids(ids))
      {:ok, jobs}
    end
  end

  defp bulk(:delete_all_jobs, inner, conf, query) do
    if not tidying?(inspect(query)), do: Cancel.add(conf, Rows.deletable(query))

    forward(:delete_all_jobs, inner, conf, [query])
  end

  defp bulk(name, inner, conf, query), do: forward(name, inner, conf, [query])

  # A sent row is completed before its job is, so clearing out finished rows must cancel nothing.
  defp tidying?(query) do
    query =~ ~r/\.completed_at|\.state.*\bcompleted\b/s and
      not (query =~ ~r/\b(available|retryable|scheduled)\b/)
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
    with true <- Handover.cron_process?() and Routes.enabled?(conf) do
      # A node that runs no queue must still say what its crontab holds.
      Rounds.start(conf)
      Handover.drops?(changeset.changes)
    end
  end
end
