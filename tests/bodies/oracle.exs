# Runs workers in real Elixir and prints, for each run, what a generated `run` command prints.
# The only argument is a file that evaluates to a list of {source, [{module, args, attempt}]}.

defmodule Oban.Job do
  defstruct [:args, :attempt, :max_attempts, :worker, meta: %{}, queue: "default", tags: []]
end

defmodule Oban.Worker do
  defmacro __using__(options) do
    quote do
      alias Oban.{Job, Worker}
      def __max_attempts__, do: unquote(Keyword.get(options, :max_attempts, 20))
    end
  end
end

defmodule Oracle do
  def check({source, runs}) do
    # Code.compile_string/1 would also check types, which is slow and crashes on some bodies.
    :elixir_compiler.string(String.to_charlist(source), "worker", fn _file, _lexical -> :ok end)
    Enum.each(runs, &run/1)
  rescue
    error -> for _ <- runs, do: report(%{outcome: "invalid", reason: Exception.message(error)})
  end

  defp run({module, args, attempt}) do
    job = %Oban.Job{
      args: args,
      attempt: attempt,
      max_attempts: module.__max_attempts__(),
      worker: inspect(module)
    }

    report(outcome(perform(module, job)))
  end

  defp perform(module, job) do
    if function_exported?(module, :perform, 1),
      do: module.perform(job),
      else: module.perform(job.args, job)
  catch
    _kind, reason -> {:error, reason}
  end

  defp outcome({:ok, value}) do
    json(value)
    %{outcome: "completed", result: value}
  rescue
    _no_json_form -> %{outcome: "completed"}
  end

  defp outcome({:error, _}), do: %{outcome: "failed"}
  defp outcome({:cancel, _}), do: %{outcome: "cancelled"}
  defp outcome({:discard, _}), do: %{outcome: "discarded"}
  defp outcome(:discard), do: %{outcome: "discarded"}

  defp outcome({:snooze, seconds}) when is_integer(seconds) and seconds >= 0,
    do: %{outcome: "snoozed", seconds: seconds}

  defp outcome(_), do: %{outcome: "completed"}

  defp report(line), do: IO.puts(["\n", json(line), "\n-- end of run --"])

  defp json(nil), do: "null"
  defp json(value) when is_boolean(value) or is_number(value), do: to_string(value)
  defp json(value) when is_atom(value), do: json(Atom.to_string(value))
  defp json(value) when is_list(value), do: ["[", Enum.map_join(value, ",", &json/1), "]"]

  defp json(value) when is_binary(value),
    do: [?", Enum.map(String.to_charlist(value), &escape/1), ?"] |> IO.chardata_to_string()

  defp json(%module{} = value) when module in [Date, Time, NaiveDateTime, DateTime],
    do: json(module.to_iso8601(value))

  defp json(value) when is_map(value) and not is_struct(value),
    do: ["{", Enum.map_join(value, ",", fn {k, v} -> [json("#{k}"), ":", json(v)] end), "}"]

  defp escape(char) when char < 32 or char in [?", ?\\], do: :io_lib.format("\\u~4.16.0B", [char])
  defp escape(char), do: char
end

Logger.remove_backend(:console)
{workers, _} = Code.eval_file(hd(System.argv()))
# A process of its own is out of reach of the type checker that runs after this script.
Task.async(fn -> Enum.each(workers, &Oracle.check/1) end) |> Task.await(:infinity)
