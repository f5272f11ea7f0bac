defmodule MyApp.OJS.Queues do
  @moduledoc "Which OJS queue stands for which of an Oban instance's queues."

  alias MyApp.OJS.{Instance, Policies, Wire}

  @doc "Where this instance's jobs of an Oban queue go in OJS."
  def in_ojs(conf, queue), do: Instance.queue(conf, Wire.queue(queue))

  @doc "The queues that this instance runs on this node, by their names in OJS."
  def running(conf) do
    producers = [{{{:"$1", {:producer, :"$2"}}, :_, :_}, [], [{{:"$1", :"$2"}}]}]

    for {name, queue} <- Registry.select(Oban.Registry, producers),
        name == conf.name,
        into: %{} do
      {in_ojs(conf, to_string(queue)), to_string(queue)}
    end
  end

  @doc "The OJS name of a worker's queue as the application has it now, if conversion knew one."
  def declared(%{queue: nil}), do: nil
  def declared(policy), do: Wire.queue(own(policy))

  @doc "The Oban queue for a job that comes back from this OJS queue."
  def in_oban(conf, queue, policy) do
    plain = Instance.plain_queue(conf, queue)

    cond do
      running = running(conf)[queue] -> running
      # Another node may run it.
      plain != policy.queue and plain in Policies.queues() -> Wire.oban_queue(plain)
      true -> own(policy)
    end
  end

  defp own(policy) do
    module = Module.concat([policy.worker])
    converted = Wire.oban_queue(policy.queue || "default")

    with true <- Code.ensure_loaded?(module) and function_exported?(module, :__opts__, 0),
         true <- Wire.queue(to_string(module.__opts__()[:queue] || :default)) != policy.queue do
      given(module) || converted
    else
      false -> converted
    end
  end

  # A worker's own `new/2` may overrule its `use`. It is asked once, since it may do anything.
  defp given(module) do
    key = {__MODULE__, module.module_info(:md5)}

    with :unasked <- :persistent_term.get(key, :unasked) do
      queue = ask(module)
      :persistent_term.put(key, queue)
      queue
    end
  end

  defp ask(module) do
    module.new(%{}, []).changes[:queue] || "default"
  catch
    _kind, _wants_args -> nil
  end
end
