defmodule MyApp.OJS.Instance do
  @moduledoc "Keeps apart the jobs of Oban instances that have different tables."

  alias MyApp.OJS.Policies

  @doc "The name that this instance's jobs carry, or nil if the application has no other."
  def mark(conf) do
    name = inspect(conf.name)
    if not match?([%{name: ^name}], Policies.instances()), do: name
  end

  @doc "What sets this instance's unique jobs apart, or nil for the main table."
  def table(conf) do
    with "" <- named(inspect(conf.name)).table, do: nil
  end

  @doc "Where this instance's jobs for an OJS queue go."
  def queue(conf, queue), do: Map.get(named(inspect(conf.name)).queues, queue, queue)

  @doc "The OJS queue that `queue/2` turns into this one."
  def plain_queue(conf, queue) do
    Enum.find_value(
      named(inspect(conf.name)).queues,
      queue,
      &(elem(&1, 1) == queue && elem(&1, 0))
    )
  end

  @doc "Whether an OJS queue holds the jobs of another table."
  def anothers?(conf, queue) do
    table = named(inspect(conf.name)).table

    Enum.any?(Policies.instances(), &(&1.table != table and queue in Map.values(&1.queues)))
  end

  @doc "Whether a job that carries these facts may go into this instance's table."
  def owns?(conf, %{"prefix" => prefix}), do: conf.prefix == prefix

  def owns?(conf, %{"instance" => name}) do
    named(name).table == named(inspect(conf.name)).table
  end

  def owns?(_conf, _carried), do: true

  defp named(name) do
    Enum.find(Policies.instances(), %{table: name, queues: %{}}, &(&1.name == name))
  end
end
