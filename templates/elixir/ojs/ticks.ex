defmodule MyApp.OJS.Ticks do
  @moduledoc """
  Fires the schedules that were handed over to OJS, for workers whose jobs are back on Oban.

  Their OJS worker may be gone, and the server may skip a tick. So every node sends a trigger of
  its own each minute, and of all the triggers for one minute only the first to claim it counts.
  """

  alias MyApp.OJS.{Handover, Instance, Link, Notes}
  alias MyApp.OJS.{Policies, Remote, Server, Wire}
  alias Oban.Cron.Expression

  @day 24 * 60 * 60

  def round(_conf, nil), do: {minute(DateTime.utc_now()), 1_000}

  def round(conf, last) do
    now = minute(DateTime.utc_now())
    due = max(last + 60, now - @day)

    if due <= now and not Link.down?(conf) and send_triggers(conf, due),
      do: {due, 0},
      else: {last, 1_000}
  end

  @doc "The job that a trigger stands for, `:dropped` if it does not count, or an error."
  def claim(%{"id" => id} = trigger) do
    tick = Wire.tick(trigger)
    due = due(trigger, tick)

    with true <- Handover.ojs_owns?(trigger["type"], due) and on_weekday?(tick, due),
         key = ["tick", tick["app"], tick["name"], due],
         own = %{"by" => id, "job" => Wire.new_id()},
         {:ok, %{"by" => ^id} = note} <- Notes.settle(key, own),
         # A worker that died with this trigger may have got as far as the insert.
         :missing <- if(note == own, do: :missing, else: Server.job(note["job"])) do
      {:ok, Map.put(job(trigger, tick, due), "id", note["job"])}
    else
      {:error, why} -> {:error, why}
      _not_ours -> :dropped
    end
  end

  defp send_triggers(conf, due) do
    schedules = Remote.known()[:schedules] || []

    schedules
    |> Enum.filter(&fires?(conf, &1, due))
    |> Enum.map(&Server.post("/v1/jobs", trigger(&1, due)))
    |> Enum.all?(&match?({:ok, _job}, &1))
  end

  defp fires?(conf, %{"type" => type} = schedule, due) do
    {tick, policy} = {Wire.tick(schedule), Policies.for_type(type)}

    policy != nil and Instance.owns?(conf, tick) and Handover.ojs_owns?(type, due) and
      not Remote.wanted?(policy.worker, queue(schedule)) and matches?(tick, due)
  end

  defp trigger(%{"args" => [args, _tick]} = schedule, due) do
    tick = Map.put(Wire.tick(schedule), "due", time(due))

    %{
      "args" => [args, %{"oban2ojs" => %{"cron" => tick}}],
      "options" => %{"queue" => Wire.own_name("returns", [queue(schedule)])},
      "type" => schedule["type"]
    }
  end

  defp queue(schedule), do: schedule["options"]["queue"] || "default"

  defp due(_trigger, %{"due" => time}), do: minute(Wire.parse_time(time))

  # Servers fire late after an outage.
  defp due(trigger, tick) do
    made = minute(Wire.parse_time(trigger["created_at"]))

    Enum.find(made..(made - @day)//-60, made, &matches?(tick, &1))
  end

  defp job(%{"args" => [args | _]} = trigger, tick, due) do
    options = tick["job"] || own_options(trigger["type"])

    facts =
      Map.merge(Map.take(options, ["unique"]), %{"inserted_at" => time(due), "tick" => true})

    trigger
    |> Map.take(["type"])
    |> Map.merge(Map.take(options, ~w(max_attempts meta priority tags)))
    |> Map.put("args", [args])
    |> Wire.carry(facts)
  end

  # An entry that an earlier project registered holds no options.
  defp own_options(type) do
    opts = Module.concat([Policies.for_type(type).worker]).__opts__()

    %{
      "max_attempts" => opts[:max_attempts] || 20,
      "meta" => %{"cron" => true},
      "priority" => Enum.at(Policies.priorities(), opts[:priority] || 0),
      "tags" => opts[:tags]
    }
  end

  defp matches?(%{"expression" => expression} = tick, minute) do
    case local(tick, minute) do
      {:ok, time} -> Expression.now?(Expression.parse!(expression), time)
      {:error, _unknown_zone} -> false
    end
  end

  defp matches?(_tick, _minute), do: false

  defp on_weekday?(%{"weekdays" => weekdays} = tick, minute) do
    {:ok, time} = local(tick, minute)
    rem(Date.day_of_week(time), 7) in weekdays
  end

  defp on_weekday?(_tick, _minute), do: true

  defp local(tick, minute), do: DateTime.shift_zone(DateTime.from_unix!(minute), tick["timezone"])

  defp minute(time), do: div(DateTime.to_unix(time), 60) * 60

  defp time(minute), do: Wire.time(DateTime.from_unix!(minute))
end
