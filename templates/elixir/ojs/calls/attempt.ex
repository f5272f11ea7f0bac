defmodule MyApp.OJS.Calls.Attempt do
  @moduledoc """
  The process in which an attempt's calls run, and the closures through which Elixir calls back.

  A process that calls a closure runs that closure's own calls while it waits. Its dictionary and
  its transaction are thus theirs, as they would have been on Oban.
  """

  @most_parameters 20
  @frames 12

  @doc "Gives the process, and the tag of the messages that it waits for."
  def start_link do
    {connection, tag} = {self(), make_ref()}
    {spawn_link(fn -> serve(connection, tag) end), tag}
  end

  @doc "Ends the process as a finished job's does, so that those linked to it live on."
  def finish(job, tag), do: send(job, {tag, :return, :ok, :ok})

  @doc "A function that calls the handler's closure of this number, over the calling connection."
  def closure(number, arity) when is_integer(number) and arity in 0..@most_parameters do
    function({self(), number}, arity)
  end

  @doc "The closure's number, if the function is one that the calling connection made."
  def number(function) do
    with {:module, __MODULE__} <- Function.info(function, :module),
         {:env, [{connection, number}]} when connection == self() <- Function.info(function, :env) do
      number
    else
      _other -> nil
    end
  end

  for arity <- 0..@most_parameters do
    args = Macro.generate_arguments(arity, __MODULE__)

    defp function(target, unquote(arity)) do
      fn unquote_splicing(args) -> call_back(target, unquote(args)) end
    end
  end

  defp call_back({connection, number}, args) do
    tag = Process.monitor(connection)
    send(connection, {:callback, self(), tag, current(connection), number, args})
    serve(connection, tag)
  end

  defp serve(connection, tag) do
    receive do
      {^tag, :call, id, call} ->
        {kind, value, trace} = run(call, {self(), connection, id})
        send(connection, {:reply, id, kind, value, trace})
        serve(connection, tag)

      {^tag, :return, kind, value} ->
        Process.demonitor(tag, [:flush])
        if kind == :ok, do: value, else: :erlang.raise(kind, value, [])

      {:DOWN, ^tag, :process, _connection, _reason} ->
        exit({:shutdown, "the job that gave this closure has ended"})
    end
  end

  defp run({module, function, args}, mark) do
    outer = Process.put(__MODULE__, mark)

    try do
      {:ok, apply(module, function, args), ""}
    catch
      :error, reason ->
        {:error, Exception.normalize(:error, reason, __STACKTRACE__), trace(__STACKTRACE__)}

      kind, reason ->
        {kind, reason, trace(__STACKTRACE__)}
    after
      if outer, do: Process.put(__MODULE__, outer), else: Process.delete(__MODULE__)
    end
  end

  # The call that this process is running. Applications copy dictionaries into their tasks.
  defp current(connection) do
    case Process.get(__MODULE__) do
      {pid, ^connection, id} when pid == self() -> id
      _none -> 0
    end
  end

  # Without the arguments that a frame may hold.
  defp trace(stacktrace) do
    for {module, name, args, place} <- Enum.take(stacktrace, @frames), into: "" do
      arity = if is_list(args), do: length(args), else: args
      "    #{Exception.format_stacktrace_entry({module, name, arity, place})}\n"
    end
  end
end
